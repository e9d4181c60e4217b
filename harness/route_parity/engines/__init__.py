"""Each folder is one engine, and `registry` lists them. `base` says what an engine offers."""
