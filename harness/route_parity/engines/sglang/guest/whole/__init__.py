"""On the path of every whole server."""
