"""Runs in SGLang's environment, and imports nothing of the harness."""
