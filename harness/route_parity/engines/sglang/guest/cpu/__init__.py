"""On the path of a CPU server: GPU packages that SGLang imports there, but does not call."""
