"""Prints what decides whether this Python can run SGLang on a GPU. It imports neither torch nor SGLang."""

import importlib.util
import json
import re
import sysconfig
from pathlib import Path


def _folders(package: str) -> list[Path]:
    spec = importlib.util.find_spec(package)
    return [Path(each) for each in spec.submodule_search_locations or ()] if spec else []


def torch_cuda() -> int | None:
    """The major version that torch was built for."""
    files = [folder / "version.py" for folder in _folders("torch")]
    found = re.search(r"^cuda\b.*= ['\"](\d+)\.", "".join(each.read_text() for each in files if each.is_file()), re.M)
    return int(found[1]) if found else None


if __name__ == "__main__":
    facts = {
        # Where triton looks, Debian's own scheme notwithstanding.
        "include": sysconfig.get_path("include", "posix_prefix"),
        "cuda": torch_cuda(),
        "has_nvcc": any(list(folder.glob("cu*/bin/nvcc")) for folder in _folders("nvidia")),
    }
    print(json.dumps(facts))
