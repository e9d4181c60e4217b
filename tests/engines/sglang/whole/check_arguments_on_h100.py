"""Runs in a release's environment: its own checks of each command line, with torch answering as on eight H100s.

Usage: check_arguments_on_h100.py LAUNCHES.json RESULTS.json
"""

import json
import os
import sys
import traceback
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import torch
import torchvision  # noqa: F401 - It refuses to load once torch claims another build.

MEMORY = 81559 << 20
H100 = SimpleNamespace(
    name="NVIDIA H100 80GB HBM3", major=9, minor=0, total_memory=MEMORY, multi_processor_count=132, is_integrated=False
)
ANSWERS = {
    "is_available": True,
    "device_count": 8,
    "current_device": 0,
    "get_device_capability": (9, 0),
    "get_device_name": H100.name,
    "get_device_properties": H100,
    "mem_get_info": (MEMORY, MEMORY),
    "is_bf16_supported": True,
}


class KernelPackages:
    """Finds the packages of compiled kernels, which SGLang imports once it sees a GPU. The checks run no kernel."""

    def find_spec(self, name, *_):
        is_kernel = name.partition(".")[0] in ("sgl_kernel", "flashinfer")
        return ModuleSpec(name, self, is_package=True) if is_kernel else None

    def create_module(self, spec):
        return MagicMock(__name__=spec.name, __path__=[], __spec__=spec)

    def exec_module(self, module):
        pass


def answering(value):
    return lambda *_, **__: value


def check(launch):
    from sglang.srt.server_args import prepare_server_args

    os.chdir(launch["folder"])
    os.environ.update(launch["variables"])
    arguments = prepare_server_args(launch["flags"])
    # Before 0.5.20, making them resolves them.
    if hasattr(arguments, "resolve_once"):
        arguments.resolve_once()
    arguments.check_server_args()
    resolved = arguments.resolved_dict() if hasattr(arguments, "resolved_dict") else vars(arguments)
    return {name: resolved.get(name) for name in launch["wanted"]}


def main(launches, results):
    sys.meta_path.insert(0, KernelPackages())
    torch.version.cuda = "13.0"
    for name, value in ANSWERS.items():
        setattr(torch.cuda, name, answering(value))
    variables, found = dict(os.environ), {}
    for name, launch in json.loads(Path(launches).read_text()).items():
        try:
            found[name] = check(launch)
        except (Exception, SystemExit):
            found[name] = {"error": traceback.format_exc()}
        os.environ.clear()
        os.environ.update(variables)
    Path(results).write_text(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
