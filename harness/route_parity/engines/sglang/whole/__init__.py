"""The whole SGLang server, scheduler and model included, on a CPU or on GPUs."""

from route_parity.engines.sglang.whole.launcher import Whole

__all__ = ["Whole"]
