"""The machine's GPUs, as nvidia-smi tells of them."""

import os
import re
import shutil
from dataclasses import dataclass
from itertools import takewhile

from route_parity.core.errors import EngineError, ParityError
from route_parity.system import process

_NO_GPU = "--engine cuda needs an NVIDIA GPU"
_INSTEAD = "--engine cpu runs the whole server without one"
_ROW = re.compile(r"^(\d+), (\S+), (.+)$", re.MULTILINE)


@dataclass(frozen=True)
class Gpu:
    name: str
    """As CUDA_VISIBLE_DEVICES takes it: an index or a UUID."""
    free_bytes: int | None
    """None where nvidia-smi does not say, as for a MIG instance."""


def _free_by_name() -> dict[str, int | None]:
    """Under each GPU's index, and under its UUID."""
    if not shutil.which("nvidia-smi"):
        raise EngineError(f"{_NO_GPU}, and this machine has no nvidia-smi; {_INSTEAD}")
    query = ["nvidia-smi", "--query-gpu=index,uuid,memory.free", "--format=csv,noheader,nounits"]
    listed = process.run(query, f"{_NO_GPU} ({_INSTEAD}), and nvidia-smi failed")
    free: dict[str, int | None] = {}
    for index, uuid, mebibytes in _ROW.findall(listed):
        free[index] = free[uuid] = int(mebibytes) << 20 if mebibytes.isdigit() else None
    return free


def chosen_gpus(chosen: str | None) -> list[Gpu]:
    """`chosen` is as for CUDA_VISIBLE_DEVICES: indexes or UUIDs, with commas between them."""
    free = _free_by_name()
    indexes = [name for name in free if name.isdigit()]
    if chosen is None:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(indexes))
        # CUDA stops reading at an index that it does not have, such as -1.
        names = list(takewhile(lambda name: name in free or name[:1].isalpha(), visible.replace(" ", "").split(",")))
    else:
        names = chosen.split(",")
    if not free or not names:
        raise EngineError(f"{_NO_GPU}, and none is visible; {_INSTEAD}")
    if chosen is not None and (not free.keys() >= set(names) or len(set(names)) < len(names)):
        raise ParityError(f"--gpus {chosen}: choose from {', '.join(indexes)}, each once, as in --gpus 0,1")
    return [Gpu(name, free.get(name)) for name in names]


def driver_cuda() -> tuple[int, int] | None:
    """The newest CUDA that the driver runs, if it says."""
    try:
        said = process.run(["nvidia-smi"], "nvidia-smi failed")
    except EngineError:
        # One faulty GPU makes it fail, and that need not be a chosen one.
        return None
    found = re.search(r"CUDA (?:UMD )?Version: *(\d+)\.(\d+)", said)
    return (int(found[1]), int(found[2])) if found else None
