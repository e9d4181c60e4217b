"""Where the reference is made: in this process if it has the pinned packages, and otherwise in a worker."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from route_parity.core.progress import Progress
from route_parity.models import pins, worker
from route_parity.models.guest.reference.tokenizer import LoadedTokenizer

Loaded = LoadedTokenizer | worker.WorkerTokenizer
_Result = TypeVar("_Result")


def load(folder: Path, trust_remote_code: bool, progress: Progress) -> Loaded:
    """Raises Refusal if the folder holds no tokenizer that loads."""
    if pins.installed_here():
        return LoadedTokenizer(str(folder), trust_remote_code)
    return worker.WorkerTokenizer(worker.shared(progress), str(folder.absolute()), trust_remote_code)


def call(function: Callable[..., _Result], progress: Progress, **arguments: Any) -> _Result:
    """`function` is one that `guest/reference/__main__.py` lists."""
    if pins.installed_here():
        return function(**arguments)
    return cast(_Result, worker.shared(progress).call(function.__name__, **arguments))
