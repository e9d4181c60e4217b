"""An environment in which the whole server runs on a CPU.

PyPI's torch for Linux brings several GB of CUDA, so Python and torch come from conda-forge, once for all builds.
"""

from collections.abc import Sequence
from pathlib import Path

from route_parity.core.progress import Progress
from route_parity.engines.sglang.frontend import FrontEndNeeds
from route_parity.engines.sglang.project import LOCKS
from route_parity.installs.conda import conda_forge
from route_parity.installs.environment import Environment
from route_parity.installs.needs import Declared, Wanted, as_declared
from route_parity.system.cache import cached_folder

TORCH_LOCK = LOCKS / "cpu-torch.txt"
_PYTHON = "3.11"
_TORCH = (f"python {_PYTHON}.*", "pytorch 2.13.* cpu_generic*", "torchvision * cpu*")
_ALONE = "compressed-tensors"
_WHERE_NOT_PINNED = "==0.14.0.1"
_BEYOND_FRONT_END = (
    "triton ipython einops scipy sentencepiece tiktoken prometheus-client openai-harmony gguf xxhash zstandard "
    "blake3 loguru soundfile nvidia-ml-py python-dateutil"
)


def install_torch(prefix: Path | str) -> None:
    conda_forge(prefix, TORCH_LOCK, _TORCH, "cannot get torch from conda-forge")


def lock_file(release: str) -> Path:
    return LOCKS / f"cpu-{release}.txt"


def beyond_front_end(declared: Declared) -> Wanted:
    """What the scheduler needs."""
    alone = as_declared(_ALONE, declared)
    if alone == _ALONE:
        alone += _WHERE_NOT_PINNED
    return Wanted([alone], [as_declared(name, declared) for name in _BEYOND_FRONT_END.split()])


class CpuNeeds(FrontEndNeeds):
    name = "cpu"
    purpose = "for the CPU"

    def _torch(self, progress: Progress) -> Path:
        def build(folder: Path) -> None:
            with progress.step("Installing torch for the CPU from conda-forge"):
                install_torch(folder)

        return cached_folder("environments", "cpu-torch", f"{_TORCH}{TORCH_LOCK.read_text()}", build)

    def python(self, progress: Progress) -> str:
        return str(self._torch(progress) / "bin" / "python")

    def locks(self, release: str) -> Sequence[Path]:
        return [*super().locks(release), lock_file(release)]

    def wanted(self, declared: Declared, release: str) -> Wanted:
        front, rest = super().wanted(declared, release), beyond_front_end(declared)
        return Wanted(front.alone + rest.alone, front.whole + rest.whole)

    def finish(self, env: Environment, progress: Progress) -> None:
        (env.site_packages / "torch.pth").write_text(str(self._torch(progress) / f"lib/python{_PYTHON}/site-packages"))
