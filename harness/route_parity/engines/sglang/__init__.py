"""SGLang: its routes, its flags, and two ways to start it."""
