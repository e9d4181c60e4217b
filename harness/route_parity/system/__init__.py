"""Processes, HTTP, the cache and files."""
