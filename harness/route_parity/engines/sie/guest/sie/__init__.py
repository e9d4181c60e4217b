"""The real `sie-server` with no GPU. Run with `guest/` on the path: `python -m sie`."""
