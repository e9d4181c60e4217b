"""SGLang's real front end with no model behind it. Run with `guest/` on the path: `python -m weightless`."""
