"""A server that someone else started, reached by its URL."""
