"""Synthetic reports, for testing the formats. No engine made these prompts."""

import json
import random
import shlex

from route_parity.core.cell import Cell, Edit, Evidence, Proof, Verdict
from route_parity.core.report import CauseInfo, FamilyInfo, Report, RunInfo

FAMILIES = ("qwen3", "qwen3.5", "qwen3.6", "qwen3.8", "glm-5", "glm-5.3", "gemma-4", "llama-3.1")
RELEASES = ("0.5.10.post1", "0.5.20", "0.5.23", "1.0.1")
PROMPT = '<|im_start|>system\n{"name": "get_weather"}<|im_end|>\n<|im_start|>user\nHello<|im_end|>\n'
REQUEST = '{"messages": [{"role": "user", "content": "Hello"}], "temperature": 1.00}'
CAUSES = {
    name: CauseInfo(f"The server does what `{name}` says to each tool.", f"Upgrade to be rid of {name}.")
    for name in ("strict-added", "keys-reordered", "unexplained", *(f"sample-cause-{n}" for n in range(30)))
}
# Markup of every format, control characters, and characters that XML cannot hold.
AWKWARD = (
    "</script><img src=x onerror=alert(1)> ]]> &amp; [bold red]x[/] [/nothing] :smile: \x1b[2J\x9b\x07\x00\r"
    "\u202e\uffff ``` | *x* @someone {{ 7 * 7 }}\n# title"
)


def edit(prompt, old, new):
    start = prompt.index(old)
    return Edit(start, start + len(old), new)


def cell(verdict=Verdict.MATCH, case="plain", family="qwen3", release="0.5.20", **fields):
    defaults = {
        "id": f"{family}/{release}/{case}",
        "routes": ("queued", "chat"),
        "prompt_tokens": (20, 20),
        "causes": (),
        "signature": None,
    }
    return Cell(case=case, family=family, release=release, verdict=verdict, **defaults | fields)


def drift(case="tool", cause="strict-added", verdict=Verdict.DRIFT, prompt=PROMPT, edits=None, **fields):
    at = PROMPT.index("}")
    edits = (Edit(at, at, ', "strict": false'),) if edits is None else tuple(edits)
    cell_id = f"{fields.get('family', 'qwen3')}/{fields.get('release', '0.5.20')}/{case}"
    defaults = {
        "prompt_tokens": (20, 24),
        "causes": (cause,),
        "signature": "5f1c09ab77e2",
        "proofs": () if cause == "unexplained" else (Proof(cause, ("$.tools[0].function.strict",), 4),),
        "evidence": Evidence(REQUEST, prompt=prompt, edits=edits),
        "accepted": ("Reported upstream.",) if verdict is Verdict.KNOWN else (),
        "repro": shlex.join(["route-parity", "repro", cell_id]),
    }
    return cell(verdict, case, **defaults | fields)


def run_info(**fields):
    defaults = {
        "started": "2027-01-02T03:04:05Z",
        "versions": {"route-parity": "0.1.0", "python": "3.11.7"},
        "engine": "weightless",
        "routes": ("queued", "chat"),
        "releases": RELEASES,
        "families": {name: FamilyInfo(f"sample/{name}", "a" * 64, "b" * 64, True) for name in FAMILIES},
        "environments": {"0.5.20": {"sglang": "0.5.20", "pydantic": "2.12.0"}},
    }
    return RunInfo(**defaults | fields)


def report(*cells, run=None, causes=CAUSES, **fields):
    return Report(run or run_info(), cells, causes, **fields)


def awkward_report():
    """A report with AWKWARD in every field that a user or a server can fill."""
    text = AWKWARD
    request = json.dumps({"messages": [{"role": "user", "content": text}], text: 1}, ensure_ascii=False)
    evidence = Evidence(request, (request,), f"{text} old {text}", (edit(f"{text} old", "old", text),))
    names = {"family": text, "release": text, "routes": (text, text + "2")}
    run = run_info(routes=names["routes"], labels=(text,), flags={text: text})
    return report(
        drift(text, text, evidence=evidence, proofs=(Proof(text, (text,), 1),), note=text, **names),
        drift("known", "unexplained", Verdict.KNOWN, accepted=(text,), signature=text, **names),
        drift("refusal", evidence=Evidence(request, refusals=(None, text)), **names),
        cell(Verdict.UNMEASURED, "down", note=text, **names),
        cell(Verdict.UNSUPPORTED, "image", note=text, **names),
        run=run,
        causes={text: CauseInfo(text, text)},
        errors=(text,),
        failures=(text,),
    )


def matrix(cases, new=2):
    """The default grid with about 60% drift, of 30 causes, all but `new` of them known."""
    words = [f"{a}{b}{c}" for a in ("re", "con", "ex", "in") for b in ("ta", "mo", "vi") for c in "dlnrst"]
    for family in FAMILIES:
        for age, release in enumerate(RELEASES):
            for number in range(cases):
                chance = random.Random(number)
                text = "\n".join(" ".join(chance.choices(words, k=35)) for _ in range(6))
                case, place = (
                    f"tools/sample-{number}",
                    {"family": family, "release": release, "stand_in": True},
                )
                kind = chance.randrange(30)
                if chance.random() > 0.72 or (kind % 3 == 1 and age == 3) or (kind % 3 == 2 and age == 0):
                    yield cell(case=case, **place)
                    continue
                prompt = f"<|{family}|>system\n{text}<|end|>\n"
                starts = sorted(chance.sample(range(20, len(text), 20), chance.randint(1, 8)))
                edits = tuple(Edit(at, at + chance.randrange(9), ', "strict": false') for at in starts)
                request = json.dumps({"messages": [{"role": "system", "content": text}]})
                verdict = Verdict.DRIFT if kind < new else Verdict.KNOWN
                evidence = Evidence(request, prompt=prompt, edits=edits)
                yield drift(case, f"sample-cause-{kind}", verdict, evidence=evidence, **place)
