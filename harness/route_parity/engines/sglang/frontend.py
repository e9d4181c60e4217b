"""What SGLang's front end needs installed, for each release."""

import re
from pathlib import Path

from route_parity.core.errors import EngineError
from route_parity.core.progress import Progress
from route_parity.engines.sglang.places import GUEST, LOCKS
from route_parity.installs.environment import Environment, environment
from route_parity.system import process

# Their own dependencies include torch.
_ALONE = ("xgrammar", "apache-tvm-ffi")
_ALWAYS = (
    "transformers tokenizers openai jinja2 fastapi uvicorn uvloop httptools pydantic pyzmq msgspec psutil "
    "pybase64 requests aiohttp pillow python-multipart partial-json-parser jsonschema setproctitle dill orjson"
)
_WHERE_DECLARED = ("meteorjson", "blake3", "xxhash", "tiktoken")
PROMPT_PACKAGES = ("sglang", "transformers", "tokenizers", "jinja2", "pydantic", "openai")

QUIET_AND_LOCAL = {
    # Without it, SGLang finds its address by connecting outward.
    "SGLANG_HOST_IP": "127.0.0.1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
    # Which of a schema's faults SGLang reports depends on the order of a set.
    "PYTHONHASHSEED": "0",
    "OTEL_SDK_DISABLED": "true",
    "TOKENIZERS_PARALLELISM": "false",
    "TRANSFORMERS_NO_ADVISORY_WARNINGS": "1",
    # SGLang calls itself over HTTP while it starts.
    "no_proxy": "127.0.0.1,localhost",
}
WEIGHTLESS_ENV = {
    **QUIET_AND_LOCAL,
    "PYTHONPATH": str(GUEST),
    "HF_HUB_OFFLINE": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Otherwise importing xgrammar tries to compile an extension for torch.
    "TVM_FFI_DISABLE_TORCH_C_DLPACK": "1",
}


def lock_file(release: str) -> Path:
    return LOCKS / f"sglang-{release}.txt"


def requirements(env: Environment) -> tuple[list[str], list[str]]:
    """From the installed release's metadata: what to install alone, and what with its dependencies."""
    declared = env.requirements_of("sglang")

    def pinned(name: str) -> str:
        return f"{name}{declared[name].specifier}" if name in declared else name

    whole = [*_ALWAYS.split(), *(name for name in _WHERE_DECLARED if name in declared)]
    return [pinned(name) for name in _ALONE], [pinned(name) for name in whole]


def install_front_end(env: Environment, release: str) -> None:
    if lock_file(release).exists():
        env.install("--no-deps", "--only-binary", "sglang", "-r", lock_file(release))
        return
    env.install("--no-deps", "--only-binary", "sglang", f"sglang=={release}")
    alone, whole = requirements(env)
    env.install("--no-deps", *alone)
    env.install(*whole)


def recipe(release: str) -> str:
    lock = lock_file(release)
    return lock.read_text() if lock.exists() else f"{release} {_ALONE} {_ALWAYS} {_WHERE_DECLARED}"


def _check_imports(env: Environment) -> None:
    """Import the engine once, which also compiles it. A new release may import more of what it declares."""
    untried = env.requirements_of("sglang")
    while True:
        try:
            process.run([env.python, "-m", "weightless"], f"{env.title} cannot run without a GPU", WEIGHTLESS_ENV)
            return
        except EngineError as error:
            missing = re.findall(r"No module named '(\w+)'", str(error))
            package = untried.pop(missing[-1].replace("_", "-").lower(), None) if missing else None
            if package is None:
                raise
            env.install("--no-deps", f"{package.name}{package.specifier}")


def weightless_environment(release: str, progress: Progress) -> Environment:
    def fill(env: Environment) -> None:
        install_front_end(env, release)
        _check_imports(env)

    return environment(f"sglang-{release}", f"SGLang {release}", recipe(release), fill, progress)
