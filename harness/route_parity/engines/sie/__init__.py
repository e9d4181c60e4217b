"""The real SIE as an engine: its own two routes, in front of a weightless SGLang."""
