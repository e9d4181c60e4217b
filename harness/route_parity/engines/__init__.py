"""Each folder is one engine, and `registry` lists them. The modules beside them say what an engine offers."""
