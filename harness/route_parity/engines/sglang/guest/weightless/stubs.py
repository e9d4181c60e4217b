"""Inert stand-ins for the heavy packages that SGLang imports but does not need to build a prompt."""

import abc
import importlib.abc
import importlib.metadata
import importlib.util
import inspect
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from . import callers

PACKAGES = {
    "IPython",
    "compressed_tensors",
    "einops",
    "gguf",
    "openai_harmony",
    "sentencepiece",
    "sgl_kernel",
    "soundfile",
    "sympy",
    "torch",
    "torchvision",
    "triton",
}
# transformers swaps its processors for dummies that raise unless these look installed.
_VERSIONS = {"torch": "2.13.0", "torchvision": "0.28.0", "triton": "3.6.0"}
_VALUES: dict[str, Any] = {
    **{f"{package}.__version__": version for package, version in _VERSIONS.items()},
    "torch.version.cuda": None,
    "torch.version.hip": None,
    "torch.library.Library().m.name": "sglang",
    "torch.cuda.get_device_capability": lambda *_, **__: (9, 0),
    "triton.runtime.driver.active.get_current_target().backend": "cpu",
}
# SGLang takes the presence of one of these to mean that accelerator.
_ABSENT = {f"torch.{device}" for device in ("npu", "hpu", "musa", "mlu", "supa")}


def _record(name: str) -> None:
    if not callers.in_flight:
        return
    frame = inspect.currentframe()
    while frame:
        # A lazy import runs decorators and the like, as every import at start-up did.
        if frame.f_code.co_name == "_find_and_load":
            return
        frame = frame.f_back
    for request in callers.possible_callers():
        request.stubs_called.append(name)


def _stub_name(value: object) -> str | None:
    return vars(value).get("_stub_name") if isinstance(value, Stub) else None


def _member(owner: object, owner_name: str | None, attribute: str) -> Any:
    name = f"{owner_name}.{attribute}"
    if name not in _VALUES and (not owner_name or attribute.startswith("__") or name in _ABSENT):
        raise AttributeError(attribute)
    value = _VALUES[name] if name in _VALUES else stub(name)
    setattr(owner, attribute, value)
    return value


class Stub(abc.ABCMeta):
    """Each stub is a class, so that it can be subclassed and named in annotations as well as called."""

    def __getattr__(cls, attribute: str) -> Any:
        return _member(cls, _stub_name(cls), attribute)

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        name = _stub_name(cls)
        if name is None:
            return super().__call__(*args, **kwargs)
        _record(name)
        decorates = len(args) == 1 and isinstance(args[0], FunctionType | type) and not _stub_name(args[0])
        return args[0] if decorates else stub(f"{name}()")

    def __instancecheck__(cls, value: object) -> bool:
        if _stub_name(cls) == "torch.dtype":
            return _stub_name(value) is not None
        return type.__instancecheck__(cls, value)

    def __get_pydantic_core_schema__(cls, *_: object) -> Any:
        from pydantic_core import core_schema

        return core_schema.is_instance_schema(cls)

    def __bool__(cls) -> bool:
        return _stub_name(cls) is None

    def __iter__(cls) -> Iterator[Any]:
        return iter(())


for _result, _operators in (
    (lambda cls, *_: cls, "getitem enter neg add radd sub rsub mul rmul truediv rtruediv floordiv rfloordiv"),
    (lambda *_: False, "exit contains lt le gt ge"),
    (lambda _: 0, "int index"),
    (lambda _: 0.0, "float"),
):
    for _operator in _operators.split():
        setattr(Stub, f"__{_operator}__", _result)


class _Base:
    """What real subclasses of a stub, such as those of `torch.nn.Module`, expect to inherit."""

    def __init__(self, *_: object, **__: object) -> None: ...

    def __init_subclass__(cls, **_: object) -> None: ...

    def __call__(self, value: object = None, *_: object, **__: object) -> object:
        _record(type(self).__name__)
        return value

    def register_buffer(self, name: str, value: object, **_: object) -> None:
        setattr(self, name, value)


def stub(name: str) -> Stub:
    module, _, attribute = name.rpartition(".")
    return Stub(attribute or name, (_Base,), {"_stub_name": name, "__module__": module})


class _Module(ModuleType):
    def __getattr__(self, attribute: str) -> Any:
        return _member(self, self.__name__, attribute)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return stub(self.__name__)(*args, **kwargs)


class _Distribution(importlib.metadata.Distribution):
    def __init__(self, package: str) -> None:
        self._files = {
            "METADATA": f"Metadata-Version: 2.1\nName: {package}\nVersion: {_VERSIONS[package]}\n",
            "top_level.txt": package,
        }

    def read_text(self, filename: str) -> str | None:
        return self._files.get(filename)

    def locate_file(self, path: Any) -> Path:
        return Path(path)


class Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, packages: set[str]) -> None:
        self._packages = packages

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name.partition(".")[0] in self._packages else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Module(spec.name)

    def exec_module(self, module: ModuleType) -> None: ...

    def find_distributions(self, context: Any = None) -> list[_Distribution]:
        wanted = getattr(context, "name", None)
        return [_Distribution(name) for name in _VERSIONS if name in self._packages and wanted in (None, name)]


class _MissNoter(importlib.abc.MetaPathFinder):
    """Asked last, and so only for what is not installed. A request must not go on without it unseen."""

    def __init__(self, left_out: set[str]) -> None:
        self._left_out = left_out

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name.lower() not in self._left_out:
            return
        frame = sys._getframe(1)
        while frame.f_back and frame.f_code.co_filename.startswith("<frozen importlib"):
            frame = frame.f_back
        # A module's own imports are tried as they are at start-up.
        if frame.f_globals.get("__name__", "").startswith("sglang.") and frame.f_code.co_name != "<module>":
            for request in callers.possible_callers():
                request.stubs_called.append(f"import {name}")


def note_misses(left_out: set[str]) -> None:
    """`left_out` are the modules that the build declares and the environment lacks."""
    sys.meta_path.append(_MissNoter(left_out))


def install(packages: set[str] = PACKAGES) -> None:
    """What the environment has is used as it is, but for SGLang's kernels, which do not load without a GPU."""
    lacking = {name for name in packages if name == "sgl_kernel" or importlib.util.find_spec(name) is None}
    sys.meta_path.insert(0, Finder(lacking))
