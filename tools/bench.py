"""`make bench`: each speed target, measured side by side with its baseline.

Usage: bench.py [REQUESTS] [--only NAME]...
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from datetime import datetime
from itertools import cycle, islice, starmap
from pathlib import Path
from statistics import mean, median

import click
import psutil
from plain_script import bare_engine, family_named

from route_parity.checks.prompt.judge import Judge, Side
from route_parity.core import wire
from route_parity.core.progress import SILENT
from route_parity.core.reading import Reading
from route_parity.core.template_input import has_media
from route_parity.engines.sglang.frontend import FrontEndNeeds
from route_parity.engines.sglang.project import PROJECT
from route_parity.installs.builds import release_of
from route_parity.installs.install import Install
from route_parity.models.template import Template, Tokenizer
from route_parity.runner.caseload import Caseload
from route_parity.runner.options import options_of
from route_parity.runner.session import open_session
from route_parity.runner.settings import Settings

COMMAND = str(Path(sys.executable).with_name("route-parity"))
OWN_KNOWN_DRIFT = Path(__file__).resolve().parent.parent / "known-drift.yaml"
ONE_ENGINE = ("--family", "qwen3.8", "--release", "0.5.20")


@dataclass(frozen=True)
class Usage:
    seconds: float
    own_cpu: float
    children_cpu: float
    own_megabytes: float


class Bench:
    def __init__(self, folder: Path, requests_file: str | None) -> None:
        self.folder = folder
        load = Caseload.of(Settings(requests=(requests_file,) if requests_file else ()))
        cases = load.at(range(len(load.ids))[: 250 if requests_file else None])
        self.requests = [case.request for case in cases if not has_media(json.loads(case.request))]
        self.file = self.write("requests.jsonl", self.requests)
        self.selection = ("--requests", self.file) if requests_file else ()

    def write(self, name: str, lines: Iterable[str]) -> str:
        with (self.folder / name).open("w") as out:
            out.writelines(f"{line}\n" for line in lines)
        return str(self.folder / name)

    def measure(self, *command: str, watch: bool = False) -> Usage:
        """Engines are killed rather than waited for, so their CPU time is sampled while they live."""
        started, cpu, peak = time.perf_counter(), dict[int, float](), 0
        with tempfile.TemporaryFile() as log:
            process = psutil.Popen(command, cwd=self.folder, stdout=log, stderr=log)
            while watch and process.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, process.memory_info().rss)
                    for each in (process, *process.children(recursive=True)):
                        cpu[each.pid] = sum(each.cpu_times()[:2])
                with suppress(psutil.TimeoutExpired):
                    process.wait(0.4)
            if process.wait() not in (0, 1):
                log.seek(0)
                sys.exit(f"{' '.join(command)} failed:\n{log.read().decode()[-2000:]}")
        own = cpu.pop(process.pid, 0)
        return Usage(time.perf_counter() - started, own, sum(cpu.values()), peak / 1e6)

    def matrix(self) -> None:
        self.measure(COMMAND, "run", "--case", "basic/plain")
        starts = self.measure(COMMAND, "run", "--case", "basic/plain", watch=True)
        # Before and after the script, because a shared machine's speed drifts.
        before = self.measure(COMMAND, "run", *self.selection, watch=True)
        plain = self.measure(sys.executable, str(Path(__file__).with_name("plain_script.py")), self.file)
        after = self.measure(COMMAND, "run", *self.selection, watch=True)
        ours = Usage(*map(mean, zip(astuple(before), astuple(after), strict=True)))
        counts = Counter(json.loads((self.folder / "reports/report.json").read_bytes())["counts"])
        ratio(f"matrix of {counts.total():,} cells: plain script / run", plain.seconds, ours.seconds)
        ratio("CPU time in that run: harness / engines", ours.own_cpu, ours.children_cpu)
        ratio("the engines' CPU time: for one case / in that run", starts.children_cpu, ours.children_cpu)
        ratio("cores busy: CPU time / wall time", ours.own_cpu + ours.children_cpu, ours.seconds)

    def pipelining(self) -> None:
        program = (
            "from route_parity.engines.base import http_route; http_route.PipeliningEndpoint = type(None)\n"
            "from route_parity.cli import main; main()"
        )
        commands = [(sys.executable, "-c", program), (COMMAND,)]
        pairs = [[self.measure(*each, "run", *self.selection).seconds for each in commands] for _ in range(2)]
        ratio("matrix: without HTTP pipelining / with", *map(mean, zip(*pairs, strict=True)))

    def repro(self) -> None:
        family = family_named("qwen3.8")

        def start() -> None:
            with bare_engine(family, "0.5.20"):
                pass

        one = self.write("one.json", [next(each for each in self.requests if "tools" in json.loads(each))])
        pairs = [(timed(start), self.measure(COMMAND, "repro", one, *ONE_ENGINE).seconds) for _ in range(5)]
        bare, ours = (median(each) for each in zip(*pairs, strict=True))
        print(f"repro less one bare engine start: {ours:.2f} s - {bare:.2f} s = {ours - bare:.2f} s")

    def start(self) -> None:
        for name in ("--help", "list"):
            print(f"{name}: {median(self.measure(COMMAND, name).seconds for _ in range(9)):.2f} s")
        program = "import pytest, time; t = time.time(); import route_parity.pytest_plugin; print(time.time() - t)"
        print(f"idle pytest plugin: {float(subprocess.check_output([sys.executable, '-c', program])):.3f} s")

    def sie(self) -> None:
        run = (COMMAND, "run", "--sie", "0.10.1")
        with open_session(options_of(Settings(sie="0.10.1"))) as session:
            profiles = session.families
        self.measure(COMMAND, "run", "--sie", "0.10.1", "--case", "basic/plain")
        in_turn = sum(self.measure(*run, "--family", name).seconds for name in profiles)
        ratio(f"SIE, {len(profiles)} profiles: one after another / one run", in_turn, self.measure(*run).seconds)

    def checkout(self) -> None:
        """The checkout is a copy of the release that it is timed against, and is edited before each run."""
        (package,) = Install(release_of(PROJECT, "1.0.1"), FrontEndNeeds(), SILENT).packages
        copy = shutil.copytree(
            package, self.folder / "fork/python/sglang", ignore=shutil.ignore_patterns("__pycache__")
        )

        def against(build: str) -> float:
            with (copy / "srt/entrypoints/openai/serving_chat.py").open("a") as source:
                source.write("# Edited.\n")
            return self.measure(COMMAND, "run", "--family", "qwen3.8", "--routes", f"chat@0.5.23,chat@{build}").seconds

        against("./fork")
        pairs = [(against("./fork"), against("1.0.1")) for _ in range(5)]
        ratio("one family: an edited checkout / a release", *map(median, zip(*pairs, strict=True)))

    def whole(self) -> None:
        run = (COMMAND, "run", "--engine", "cpu", "--family", "qwen3", "--family", "llama-3.1", "--release", "1.0.1")

        def seconds_and_cells(*flags: str) -> tuple[float, object]:
            seconds = self.measure(*run, *self.selection, *flags).seconds
            cells = json.loads((self.folder / "reports/report.json").read_bytes())["cells"]
            # The command that repeats a cell has the flags in it.
            return seconds, [cell | {"repro": None} for cell in cells]

        self.measure(*run, "--case", "basic/plain")
        in_turn, cells = seconds_and_cells("--servers", "1", "--concurrency", "1")
        at_once, same_cells = seconds_and_cells()
        if cells != same_cells:
            sys.exit("whole servers gave other cells at once than one after another")
        ratio("whole servers on the CPU, two families: one after another / at once", in_turn, at_once)

    def numbered_log(self, size: int) -> str:
        """No two requests are the same, so that no cache helps."""

        def numbered(number: int, request: str) -> str:
            body = wire.loads(request)
            body["messages"] = [*body["messages"], {"role": "user", "content": f"Request {number}."}]
            return wire.dumps(body)

        return self.write("log.jsonl", starmap(numbered, enumerate(islice(cycle(self.requests), size))))

    def gate(self) -> None:
        def run_accept_and_run(size: int) -> list[Usage]:
            run, known = (COMMAND, "run", *ONE_ENGINE, "--requests", self.numbered_log(size)), f"known-{size}.yaml"
            accept = (COMMAND, "accept", "reports", "--known", known, "--reason", "Seen.")
            return [self.measure(*command, watch=True) for command in (run, accept, (*run, "--known", known))]

        (_, small_accept, small), (plain, large_accept, large) = map(run_accept_and_run, (2_000, 20_000))
        ratio("20,000 requests: run with their baseline / without", large.seconds, plain.seconds)
        ratio("run with a baseline: 20,000 requests / 2,000", large.seconds, small.seconds)
        ratio("accept: 20,000 requests / 2,000", large_accept.seconds, small_accept.seconds)
        size = (self.folder / "known-20000.baseline.jsonl").stat().st_size
        print(f"for 20,000: harness memory {large.own_megabytes:.0f} MB, baseline {size / 1e6:.1f} MB")
        one, known = (COMMAND, "run", *ONE_ENGINE, "--case", "tools/one"), ("--known", str(OWN_KNOWN_DRIFT))
        pairs = [(self.measure(*one, *known).seconds, self.measure(*one).seconds) for _ in range(5)]
        ratio("one cell: with the default matrix's baseline / without", *map(median, zip(*pairs, strict=True)))

    def log(self) -> None:
        small, large = (
            self.measure(COMMAND, "run", *ONE_ENGINE, "--requests", self.numbered_log(size), watch=True)
            for size in (10_000, 100_000)
        )
        ratio("log: 100,000 requests / 10,000", large.seconds, small.seconds)
        page = (self.folder / "reports/report.html").stat().st_size
        print(f"for 100,000: harness memory {large.own_megabytes:.0f} MB, report.html {page / 1e6:.0f} MB")

    def prompt(self) -> None:
        template = Template(Tokenizer(family_named("qwen3.8")), datetime.now())
        small, large = (median(_explaining(template, tools) for _ in range(3)) for tools in (30, 300))
        ratio("diff and causes: 1 MB with 300 tools / a tenth of that", large, small)


def _explaining(template: Template, tools: int) -> float:
    """Times the analysis alone. The second prompt has the changes that SGLang 0.5.20 makes to a tool."""

    def request(shape: Callable[[dict[str, object]], object]) -> str:
        fields = {
            f"field_{n}": {"type": "string", "description": f"Which of the {n} things is meant here."}
            for n in range(44)
        }
        schema = {"type": "object", "properties": fields}
        functions = ({"name": f"tool_{n}", "description": "Acts.", "parameters": schema} for n in range(tools))
        return json.dumps({"messages": [{"role": "user", "content": "Go."}], "tools": list(map(shape, functions))})

    sent = request(lambda each: {"type": "function", "function": each})
    changed = request(
        lambda each: {
            "type": "function",
            "function": {"description": "", **each, "strict": False},
            "defer_loading": None,
        }
    )
    sides = []
    for text in map(template.prompt, (sent, changed)):
        ids = template.tokenizer.encode(text)
        sides.append(Side(Reading(ids=ids, text=text, count=len(ids)), True, not sides, lambda _: Reading()))
    started = time.perf_counter()
    if len(Judge(template, sent).compare(*sides).causes) != 3:
        sys.exit("the large prompt's drift was not explained")
    return time.perf_counter() - started


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def ratio(what: str, first: float, second: float) -> None:
    print(f"{what}: {first:.2f} s / {second:.2f} s = {first / second:.2f}", flush=True)


PARTS = ("matrix", "pipelining", "repro", "start", "prompt", "checkout", "sie", "whole", "gate", "log")


@click.command()
@click.argument("requests", type=click.Path(exists=True, resolve_path=True), required=False)
@click.option("--only", type=click.Choice(PARTS), multiple=True)
def main(requests: str | None, only: Sequence[str]) -> None:
    """The matrix is the first 250 of REQUESTS, or the built-in cases."""
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), requests)
        for part in only or PARTS:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
