"""Helpers that several test files share."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
COMMAND = [str(Path(sys.executable).with_name("route-parity"))]
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"

TOOL = {
    "type": "function",
    "function": {
        "name": "tide",
        "description": "Give the tide at a port.",
        "parameters": {
            "type": "object",
            "properties": {"port": {"type": "string"}, "day": {"type": "integer", "minimum": 1}},
            "required": ["port"],
        },
    },
}


def ask(text="When is high tide?", **fields):
    return {"messages": [{"role": "user", "content": text}], **fields}


def write_requests(path, *bodies):
    path.write_text("".join(json.dumps(body) + "\n" for body in bodies))
    return path


def cli(*arguments, cwd, env=None, stdin=None):
    """Run the real command. `cwd` keeps it away from this repository's own config file."""
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )


def saved(folder):
    return json.loads((folder / "report.json").read_text())


def by_id(report):
    return {cell.id: cell for cell in report.cells}


def survivors(processes, seconds=10):
    """Those of these processes that are still running after a grace period."""
    _, alive = psutil.wait_procs(processes, timeout=seconds)
    return [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]


@contextmanager
def serving(*arguments, cwd):
    """`route-parity serve` on a free port. Yields its URL."""
    command = [*COMMAND, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, text=True) as server:
        try:
            announced = re.search(r"http://\S+", server.stdout.readline())
            assert announced, "the server did not start"
            yield announced[0]
        finally:
            server.terminate()


def own_family(folder, template, **manifest):
    (folder / "t.jinja").write_text(template)
    (folder / "mine.yaml").write_text(json.dumps({"model": "a/b", "template": {"file": "t.jinja"}, **manifest}))
    return ["--family-path", folder, "--family", "mine", "--release", "1.0.1"]
