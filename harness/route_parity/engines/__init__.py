"""Environments, and the servers that run in them."""
