"""The machine's GPUs, and a build with all its own dependencies."""

import os
import shutil

from route_parity.core.errors import EngineError, ParityError
from route_parity.installs.needs import Declared, Needs, Wanted
from route_parity.system import process

_NO_GPU = "--engine cuda needs an NVIDIA GPU"
_INSTEAD = "--engine cpu runs the whole server without one"


def check_gpus(chosen: str | None, tp: int | None) -> None:
    """`chosen` is as for CUDA_VISIBLE_DEVICES: indexes or UUIDs, with commas between them."""
    if not shutil.which("nvidia-smi"):
        raise EngineError(f"{_NO_GPU}, and this machine has no nvidia-smi; {_INSTEAD}")
    query = ["nvidia-smi", "--query-gpu=index,uuid", "--format=csv,noheader"]
    listed = process.run(query, f"{_NO_GPU} ({_INSTEAD}), and nvidia-smi failed")
    present = dict(line.split(", ", 1) for line in listed.splitlines() if ", " in line)
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(present)) if chosen is None else chosen
    usable = [] if not present or visible in ("", "-1") else visible.split(",")
    if not usable:
        raise EngineError(f"{_NO_GPU}, and none is visible; {_INSTEAD}")
    names = {*present, *present.values()}
    if chosen and (not names.issuperset(usable) or len(set(usable)) < len(usable)):
        raise ParityError(f"--gpus {chosen}: choose from {', '.join(present)}, each once, as in --gpus 0,1")
    if tp and tp > len(usable):
        raise ParityError(f"--tp {tp} needs {tp} GPUs, and this run may use {len(usable)}")


class CudaNeeds(Needs):
    name = "cuda"
    purpose = "with its CUDA dependencies"

    def wanted(self, declared: Declared, release: str) -> Wanted:
        return Wanted([], [str(each) for each in declared.values()])
