"""An environment in which the whole server runs on a CPU.

PyPI's torch for Linux brings several GB of CUDA, so Python and torch come from conda-forge, once for all releases.
"""

from pathlib import Path

from route_parity.core.progress import Progress
from route_parity.engines.sglang import frontend
from route_parity.engines.sglang.places import GUEST, LOCKS
from route_parity.installs.environment import PYTHON, Environment, environment, uv
from route_parity.system.cache import cached_folder

TORCH_LOCK = LOCKS / "cpu-torch.txt"
_RATTLER = "py-rattler==0.30.0"
_PYTHON = "3.11"
_TORCH = (f"python {_PYTHON}.*", "pytorch 2.13.* cpu_generic*", "torchvision * cpu*")
_SITE_PACKAGES = f"lib/python{_PYTHON}/site-packages"
# Its own dependencies include torch. `_UNPINNED` is for releases that name no version.
_ALONE = "compressed-tensors"
_UNPINNED = "==0.14.0.1"
_BEYOND_FRONT_END = (
    "triton ipython einops scipy sentencepiece tiktoken prometheus-client openai-harmony gguf xxhash zstandard "
    "blake3 loguru soundfile nvidia-ml-py python-dateutil"
)


def conda_forge(prefix: Path | str, pins: Path) -> None:
    """Install torch into `prefix`. With `-` for it, write the newest versions to `pins`."""
    run = ("run", "--no-project", "--python", PYTHON, "--with", _RATTLER, "python", "-P")
    uv(
        *run,
        GUEST.parents[2] / "installs/guest/conda_forge.py",
        prefix,
        pins,
        *_TORCH,
        failure="cannot get torch from conda-forge",
    )


def lock_file(release: str) -> Path:
    return LOCKS / f"cpu-{release}.txt"


def requirements(env: Environment) -> tuple[list[str], list[str]]:
    """What the scheduler needs beyond the front end: alone, and with its dependencies."""
    declared = {name: str(each.specifier) for name, each in env.requirements_of("sglang").items()}
    whole = [name + declared.get(name, "") for name in _BEYOND_FRONT_END.split()]
    return [_ALONE + (declared.get(_ALONE) or _UNPINNED)], whole


def _torch(progress: Progress) -> Path:
    def build(folder: Path) -> None:
        with progress.step("Installing torch for the CPU from conda-forge"):
            conda_forge(folder, TORCH_LOCK)

    return cached_folder("environments", "cpu-torch", f"{_TORCH}{TORCH_LOCK.read_text()}", build)


def cpu_environment(release: str, progress: Progress) -> Environment:
    torch, lock = _torch(progress), lock_file(release)

    def fill(env: Environment) -> None:
        frontend.install_front_end(env, release)
        if lock.exists():
            env.install("--no-deps", "-r", lock)
        else:
            alone, whole = requirements(env)
            env.install("--no-deps", *alone)
            env.install(*whole)
        (env.path / _SITE_PACKAGES / "torch.pth").write_text(str(torch / _SITE_PACKAGES))

    recipe = frontend.recipe(release) + (lock.read_text() if lock.exists() else _UNPINNED + _BEYOND_FRONT_END)
    title = f"SGLang {release} for the CPU"
    return environment(f"cpu-{release}", title, recipe, fill, progress, str(torch / "bin" / "python"))
