"""Without an accelerator, SGLang imports one kernel from vLLM, and then uses torch's own instead."""
