"""Runs in SIE's environment, and imports nothing of the harness."""
