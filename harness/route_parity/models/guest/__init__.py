"""Code that may run in the environment of the pinned transformers. It imports nothing of the harness."""
