"""What `sie-server` needs installed to serve chat."""

from collections.abc import Sequence
from pathlib import Path

from route_parity.core.progress import Progress
from route_parity.installs.install import Install
from route_parity.installs.needs import Declared, Needs, Wanted, as_declared
from route_parity.installs.pythons import find_python

PYTHON = "3.12"
RENDERING = ("transformers", "tokenizers")
# The rest of what SIE declares is for other models, and needs torch.
_FOR_CHAT = (
    "blake3 botocore fastapi httptools httpx jinja2 jsonschema loguru msgpack msgpack-numpy msgspec numpy "
    "opentelemetry-exporter-otlp opentelemetry-instrumentation-fastapi opentelemetry-sdk orjson pillow "
    "pydantic-settings python-multipart pyyaml requests threadpoolctl transformers typer uvicorn uvloop watchdog"
)


def rendering_pins(install: Install) -> tuple[str, ...]:
    return tuple(f"{name}=={version}" for name, version in install.versions(RENDERING).items())


class SieNeeds(Needs):
    name = "sie"

    def __init__(self, replacements: Sequence[str] = ()) -> None:
        self.replacements = replacements

    def python(self, progress: Progress) -> str:
        return find_python(PYTHON, "SIE", progress)

    def locks(self, release: str) -> Sequence[Path]:
        return [Path(__file__).with_name("locks") / f"sie-{release}.txt"]

    def wanted(self, declared: Declared, release: str) -> Wanted:
        return Wanted([], [f"sie-sdk<={release}", *(as_declared(name, declared) for name in _FOR_CHAT.split())])
