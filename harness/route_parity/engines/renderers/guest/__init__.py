"""Runs in the library's environment, and imports nothing of the harness."""
