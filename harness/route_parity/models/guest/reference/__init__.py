"""All that the harness asks of transformers, tokenizers and Jinja to make the reference."""
