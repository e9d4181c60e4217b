"""report.html: one file that needs no network.

The overview is plain HTML. The cells are compressed data, which `assets/report.js` lists and opens on demand.
"""

import hashlib
import zlib
from base64 import b64encode
from collections import Counter
from importlib.resources import files
from typing import TextIO
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup
from msgspec.json import encode

from route_parity.core.cell import Cell
from route_parity.core.report import Report
from route_parity.reporting import excerpt, visible, wording
from route_parity.reporting.digest import Digest, digest_of

# A browser must still open the file. Cells are listed, and their evidence kept, until the page holds this
# much: passing cells stop first, so that failing ones and each finding's example still find room.
LISTED_CELLS = {"passing": 120_000, "failing": 200_000, "example": 210_000}
EVIDENCE_BYTES = {"passing": 8 * 2**20, "failing": 20 * 2**20, "example": 28 * 2**20}
_CHUNK_BYTES = 2**18
_FINDINGS = 100
_MESSAGES = 20


def _array(items: list[bytes]) -> bytes:
    return b"[%b]" % b",".join(items)


def _packed(items: list[bytes]) -> str:
    return b64encode(zlib.compress(_array(items), 3)).decode()


class _Pool:
    """JSON values by number, each kept once, in chunks that the page unpacks one at a time."""

    def __init__(self) -> None:
        self.chunks: list[tuple[int, str]] = []
        """The number of the first value in each, and its packed values."""
        self.size = 0
        self._numbers: dict[bytes, int] = {}
        self._pending: list[bytes] = []
        self._pending_size = 0

    def add(self, value: object) -> int:
        data = encode(value)
        key = hashlib.sha256(data).digest()
        if key not in self._numbers:
            self._numbers[key] = len(self._numbers)
            self._pending.append(data)
            self._pending_size += len(data)
            if self._pending_size > _CHUNK_BYTES:
                self.flush()
        return self._numbers[key]

    def flush(self) -> None:
        self.chunks.append((len(self._numbers) - len(self._pending), _packed(self._pending)))
        self.size += len(self.chunks[-1][1])
        self._pending, self._pending_size = [], 0


def _detail(cell: Cell, pool: _Pool) -> int:
    """Prompts and requests are pooled apart, as they repeat across releases and families."""
    evidence = None
    if cell.evidence:
        evidence = {
            "requests": [pool.add(request) for request in (*cell.evidence.after, cell.evidence.request)],
            "prompt": pool.add(cell.evidence.prompt),
            "edits": cell.evidence.edits,
            "refusals": cell.evidence.refusals,
        }
    answers = (wording.answer(cell.answers), cell.answers) if cell.answers else None
    gate = [*excerpt.against_the_baseline(cell), *(("new form", visible.line(each)) for each in cell.new_forms)]
    return pool.add((cell.note, cell.proofs, cell.accepted, answers, evidence, gate))


class _Cells:
    """The page's data. `report.js` names the fields of a row and of a detail in the same order."""

    def __init__(self, report: Report, digest: Digest) -> None:
        self.pool = _Pool()
        self.unlisted: Counter[str] = Counter()
        self.bare: Counter[str] = Counter()
        rows: list[bytes] = []
        squares: dict[tuple[str, str, tuple[str, str]], int] = {}
        tiers = {verdict: "failing" if report.status_of(verdict) else "passing" for verdict in wording.WORST_FIRST}
        examples = {finding.example.cell.id for finding in digest.findings[:_FINDINGS]}
        examples.update(edit.example_id for edit in digest.edits[:_FINDINGS])
        if digest.parted:
            examples.add(digest.parted.id)
        for cell in report.cells:
            tier = "example" if cell.id in examples else tiers[cell.standing]
            if len(rows) >= LISTED_CELLS[tier]:
                self.unlisted[cell.standing] += 1
                continue
            # The detail's number in the pool; or True if the cell has none, and False if there was no room for it.
            detail: int | bool = True
            if cell.evidence or cell.note or cell.answers or cell.proofs or cell.changed:
                if self.pool.size < EVIDENCE_BYTES[tier]:
                    detail = _detail(cell, self.pool)
                else:
                    detail = False
                    self.bare[cell.standing] += 1
            change = digest.change_of.get(cell.id)
            row = (
                cell.id,
                squares.setdefault((cell.family, cell.release, cell.routes), len(squares)),
                cell.standing,
                cell.causes,
                cell.signature,
                cell.prompt_tokens,
                cell.stand_in,
                excerpt.why_not_compared(cell)[:160],
                visible.command(cell.repro),
                change.kind if change else None,
                detail,
            )
            rows.append(encode(row))
        self.pool.flush()
        tables = (wording.WORST_FIRST, list(squares), report.causes)
        self.index = _packed([*map(encode, tables), _array(rows)])


def _prose(text: str) -> Markup:
    parts = wording.CODE.split(visible.line(text, 1000))
    parts[1::2] = [Markup("<code>{}</code>").format(code) for code in parts[1::2]]
    return Markup().join(parts)


def _link(**filters: str | None) -> str:
    return "#" + urlencode({name: value for name, value in filters.items() if value})


def write(report: Report, out: TextIO) -> None:
    digest = digest_of(report)
    cells = _Cells(report, digest)
    template, style, script = (
        files(__package__).joinpath("assets", name).read_text(encoding="utf-8")
        for name in ("report.html.jinja", "report.css", "report.js")
    )
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(prose=_prose, line=visible.line, number="{:,}".format)
    findings, notes, edits = digest.findings, digest.notes, digest.edits
    page = environment.from_string(template).generate(
        report=report,
        digest=digest,
        cells=cells,
        findings=findings[:_FINDINGS],
        notes=notes[:_MESSAGES],
        rest=digest.rest(findings[_FINDINGS:], notes[_MESSAGES:], edits[_FINDINGS:]),
        edits=edits[:_FINDINGS],
        messages=_MESSAGES,
        excerpt=excerpt,
        visible=visible,
        wording=wording,
        link=_link,
        style=style,
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    out.writelines(page)
