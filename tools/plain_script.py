"""The baseline of `make bench`: one engine after another, one request at a time, and no explanation.

Usage: plain_script.py REQUESTS.jsonl
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import httpx

from route_parity.apis.chat import limited
from route_parity.core import wire
from route_parity.core.progress import SILENT
from route_parity.engines.base.engine import LaunchOptions
from route_parity.engines.sglang.capabilities import older
from route_parity.engines.sglang.launcher import model_flags
from route_parity.engines.sglang.project import PROJECT
from route_parity.engines.sglang.weightless import Weightless
from route_parity.installs.builds import release_of
from route_parity.models.family import Family, from_manifest
from route_parity.models.manifest import DEFAULT_FAMILIES, load_manifests
from route_parity.models.template import Template, TemplateRefusal, Tokenizer
from route_parity.system.process import Process, await_ready, listening, new_scratch, reserved_port


def family_named(name: str) -> Family:
    return from_manifest(name, load_manifests()[name], SILENT, own_model=False, code=False)


@contextmanager
def bare_engine(family: Family, release: str) -> Iterator[str]:
    launcher, scratch = Weightless(LaunchOptions(), SILENT), new_scratch()
    install = launcher.install(release_of(PROJECT, release))
    variables = launcher.variables(install) | {"ROUTE_PARITY_SHORTCUTS": ""}
    with reserved_port() as port:
        flags = [*launcher.flags(family), *model_flags(family, scratch), "--port", str(port)]
        with Process([install.python, "-m", "weightless", *flags], variables, scratch=scratch) as engine:
            await_ready(family.name, lambda: listening(port), engine.alive, engine.log.tail, 300)
            yield f"http://127.0.0.1:{port}"


def main(requests: list[str]) -> None:
    sent = 0
    for family in map(family_named, DEFAULT_FAMILIES):
        template = Template(Tokenizer(family), datetime.now())
        for release in (each for each in PROJECT.locked if not older(each, family.oldest_release)):
            with bare_engine(family, release) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                for request in requests:
                    try:
                        prompt = template.prompt(request)
                        client.post("/generate", json={"text": prompt, "sampling_params": {"max_new_tokens": 1}})
                    except TemplateRefusal:
                        pass
                    body = wire.dumps(limited(request, family.model))
                    # SGLang closes the connection after an unhandled error.
                    with suppress(httpx.TransportError):
                        client.post("/v1/chat/completions", content=body, headers={"content-type": "application/json"})
                    sent += 1
    print(f"{sent} requests, each on both routes")


if __name__ == "__main__":
    main(Path(sys.argv[1]).read_text().split("\n")[:-1])
