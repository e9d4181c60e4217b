"""SGLang's compiled kernels. Each name can be imported, and fails if it is called."""

from collections.abc import Callable
from typing import NoReturn


def __getattr__(name: str) -> Callable[..., NoReturn]:
    if name.startswith("__"):
        raise AttributeError(name)

    def kernel(*_: object, **__: object) -> NoReturn:
        raise NotImplementedError(f"route-parity stub called: sgl_kernel.{name}")

    return kernel
