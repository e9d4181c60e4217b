"""The whole SGLang server, scheduler and model included, on a CPU or on GPUs."""
