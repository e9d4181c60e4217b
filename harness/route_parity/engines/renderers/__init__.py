"""The `renderers` library, which trainers use in place of a chat template."""
