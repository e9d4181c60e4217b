"""The folder to attach to a bug report."""

import json
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from route_parity.core import wire
from route_parity.core.cell import Cell, apply_edits
from route_parity.core.report import CauseInfo, RunInfo
from route_parity.core.secrets import scrub
from route_parity.core.wire import Body
from route_parity.reporting.markdown import bug_report

Replays = Sequence[tuple[str, Body] | None]

_SCRIPT = Path(__file__).with_name("assets") / "reproduce.sh"
_SIDES = ("reference", "other")


def _pretty(body: object) -> str:
    return wire.dumps(body, indent=2) + "\n"


def _files(cell: Cell, replays: Sequence[Replays], one_server: bool) -> dict[str, str]:
    assert cell.evidence
    evidence = cell.evidence
    files = {f"earlier-{n}.json": _pretty(wire.loads(each)) for n, each in enumerate(evidence.after, start=1)}
    files["request.json"] = _pretty(wire.loads(evidence.request))
    prompts = (evidence.prompt, evidence.prompt and apply_edits(evidence.prompt, evidence.edits))
    steps = []
    for side, prompt, refusal, posts in zip(_SIDES, prompts, evidence.refusals, replays, strict=True):
        url = '"$URL"' if one_server or side == "reference" else '"$OTHER_URL"'
        if refusal is not None:
            files[f"{side}.refusal.txt"] = refusal + "\n"
        elif prompt is not None and (evidence.edits or side == "reference" or any(evidence.refusals)):
            files[f"{side}.prompt.txt"] = prompt
        for number, post in enumerate(posts, start=1):
            # A route that is not an HTTP call is stood for by the prompt that it made.
            if post is None and number == len(posts) and refusal is None and prompt is not None:
                post = ("/generate", {"text": prompt, "sampling_params": {"max_new_tokens": 1}})
            if post:
                shows_ids = {} if post[1].get("stream") else {"return_prompt_token_ids": True}
                files[f"wire/{side}-{number}.json"] = _pretty(post[1] | shows_ids)
                steps.append(f"send {side} {url} {post[0]} wire/{side}-{number}.json")
        steps.append(f"show {side} {url}")
    files["reproduce.sh"] = _SCRIPT.read_text().replace("# steps", "\n".join(steps))
    return files


def write_bundle(
    parent: Path,
    cell: Cell,
    causes: dict[str, CauseInfo],
    run: RunInfo,
    replays: Sequence[Replays],
    one_server: bool,
) -> Path:
    """It holds nothing of the user's but what `cell`, `run` and `replays` have."""
    folder = parent / ("repro-" + re.sub(r"[^\w.]+", "-", cell.id)[:150])
    versions = {name: getattr(run, name) for name in ("versions", "engine", "routes", "labels")}
    versions |= {
        "release": cell.release,
        "family": run.families.get(cell.family),
        "builds": run.builds,
        "environments": run.environments,
    }
    files = _files(cell, replays, one_server) | {
        "report.md": bug_report(cell, causes, run),
        "versions.json": msgspec.json.format(msgspec.json.encode(versions)).decode() + "\n",
    }
    for stale in ("earlier-*.json", "*.prompt.txt", "*.refusal.txt"):
        for path in folder.glob(stale):
            path.unlink()
    shutil.rmtree(folder / "wire", ignore_errors=True)
    (folder / "wire").mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8", newline="")
    (folder / "reproduce.sh").chmod(0o755)
    return folder


def files_holding(folder: Path, texts: Iterable[str]) -> dict[str, list[str]]:
    """For each of these texts that is in a written folder, the files that have it."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    contents = {str(path.relative_to(folder)): path.read_text("utf-8", "replace") for path in paths}
    found = {}
    for text in texts:
        spellings = (text, json.dumps(text, ensure_ascii=False)[1:-1])
        if names := [name for name, content in contents.items() if scrub(content, spellings) != content]:
            found[text] = names
    return found
