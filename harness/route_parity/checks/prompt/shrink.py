"""The smallest valid, neutral request that still drifts in the same way."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from route_parity.checks.prompt import neutral
from route_parity.checks.prompt.conversation import faults
from route_parity.core import wire
from route_parity.core.case import Case
from route_parity.core.cell import UNEXPLAINED, Cell
from route_parity.core.template_input import objects
from route_parity.core.wire import Body

T = TypeVar("T")
Path = tuple[str | int, ...]
Bodies = list[Body]
"""The earlier requests, then the one that is judged. Every step is taken on all of them."""

MOST_PROBES = 1500
_LONG = 2000


class _Arguments(dict[str, Any]):
    """A call's arguments, opened so that they shrink too. They go on the wire as a string."""


def _calls(body: Body) -> Iterator[Body]:
    for message in objects(body.get("messages")):
        yield from objects([call.get("function") for call in objects(message.get("tool_calls"))])


def _opened(body: Body) -> Body:
    body = copy.deepcopy(body)
    for function in _calls(body):
        with suppress(ValueError, TypeError, KeyError):
            if isinstance(parsed := wire.loads(function["arguments"]), dict):
                function["arguments"] = _Arguments(parsed)
    return body


def _closed(value: Any) -> Any:
    if isinstance(value, _Arguments):
        return wire.dumps(value)
    if isinstance(value, dict):
        return {key: _closed(child) for key, child in value.items()}
    return [_closed(child) for child in value] if isinstance(value, list) else value


def _without(value: Any, paths: set[Path], at: Path = ()) -> Any:
    if isinstance(value, dict):
        return type(value)((k, _without(v, paths, (*at, k))) for k, v in value.items() if (*at, k) not in paths)
    if isinstance(value, list):
        return [_without(v, paths, (*at, i)) for i, v in enumerate(value) if (*at, i) not in paths]
    return value


def _paths(value: Any, depth: int, at: Path = ()) -> Iterator[Path]:
    if not isinstance(value, dict | list):
        return
    children = value.items() if isinstance(value, dict) else enumerate(value)
    for step, child in children:
        if depth == 1:
            yield (*at, step)
        else:
            yield from _paths(child, depth - 1, (*at, step))


def _exchanges(body: Body) -> Iterator[set[Path]]:
    """What can only go together: two neighbouring turns, or a call and its result."""
    messages = objects(body.get("messages"))
    for index, message in enumerate(messages):
        end = next(
            (at for at in range(index + 1, len(messages)) if messages[at].get("role") != "tool"),
            len(messages),
        )
        for stop in dict.fromkeys((end, index + 2)):
            yield {("messages", at) for at in range(index, stop)}
        for position, call in enumerate(objects(message.get("tool_calls"))):
            results = (at for at in range(index + 1, end) if messages[at].get("tool_call_id") == call.get("id"))
            yield {("messages", index, "tool_calls", position), *(("messages", at) for at in results)}


def most_of(items: Sequence[T], holds: Callable[[list[T]], bool]) -> list[T]:
    """As many of the items as can be taken together, found by halving."""
    taken: list[T] = []
    chunks = [list(items)] if items else []
    while chunks:
        chunk = chunks.pop()
        if holds(taken + chunk):
            taken += chunk
        elif len(chunk) > 1:
            chunks += [chunk[len(chunk) // 2 :], chunk[: len(chunk) // 2]]
    return taken


def _changes(cell: Cell) -> set[tuple[str, str]]:
    if not cell.evidence:
        return set()
    prompt = cell.evidence.prompt or ""
    return {(prompt[edit.start : edit.end], edit.text) for edit in cell.evidence.edits}


def drifts_alike(cell: Cell, original: Cell) -> bool:
    def refusing(each: Cell) -> list[bool]:
        return [refusal is not None for refusal in each.evidence.refusals] if each.evidence else []

    if not cell.drifts or (cell.causes, refusing(cell)) != (original.causes, refusing(original)):
        return False
    if UNEXPLAINED not in original.causes or cell.signature == original.signature:
        return True
    if cell.evidence and original.evidence and any(refusing(cell)):
        return cell.evidence.refusals == original.evidence.refusals
    return bool(_changes(cell)) and _changes(cell) <= _changes(original)


class Shrinker:
    def __init__(
        self, original: Cell, check: Callable[[Case], Cell], spent: Callable[[], bool] = lambda: False
    ) -> None:
        """`spent` says that no more requests may be sent."""
        assert original.evidence
        self._original, self._check, self._spent = original, check, spent
        self.gave_up = False
        self._bodies: Bodies = [wire.loads(each) for each in (*original.evidence.after, original.evidence.request)]
        self._allowed_faults = faults(self._bodies[-1])
        self._cells: dict[Case, Cell] = {}
        self._neutral: set[Any] = set()

    @property
    def kept_values(self) -> list[Any]:
        """The user's own words and numbers that the drift needs."""
        return [each for each in dict.fromkeys(neutral.private_values(self._bodies)) if each not in self._neutral]

    def _case(self, bodies: Bodies) -> Case:
        *after, request = (wire.dumps(_closed(body)) for body in bodies)
        return Case(self._original.case, request, tuple(after))

    def _holds(self, bodies: Bodies) -> bool:
        if not faults(bodies[-1]) <= self._allowed_faults or not all("messages" in body for body in bodies):
            return False
        case = self._case(bodies)
        if case not in self._cells:
            if len(self._cells) >= MOST_PROBES or self._spent():
                self.gave_up = True
                return False
            self._cells[case] = self._check(case)
        return drifts_alike(self._cells[case], self._original)

    def _take(self, bodies: Bodies) -> bool:
        if holds := self._holds(bodies):
            self._bodies = bodies
        return holds

    def _take_most(self, items: Sequence[T], applied: Callable[[list[T]], Bodies]) -> list[T]:
        taken = most_of(items, lambda chosen: self._holds(applied(chosen)))
        self._bodies = applied(taken)
        return taken

    def _less(self, paths: Sequence[Path] | set[Path]) -> Bodies:
        return [_without(body, set(paths)) for body in self._bodies]

    def _shorten_long_texts(self) -> None:
        """This step comes first, because a pasted document would make every other probe slow."""
        long = [each for each in self.kept_values if isinstance(each, str) and len(each) > _LONG]
        self._take_most(long, lambda chosen: neutral.replaced(self._bodies, {each: each[:100] for each in chosen}))

    def _remove_structure(self) -> None:
        # Tools first: they are most of a large request, and make every other probe slow.
        for key in ("tools", "messages"):
            self._take_most([path for path in _paths(self._bodies[-1], 2) if path[0] == key], self._less)
        while any(self._take(self._less(paths)) for paths in _exchanges(self._bodies[-1]) if self._changes(paths)):
            pass
        depth = 1
        while paths := list(dict.fromkeys(path for body in self._bodies for path in _paths(body, depth))):
            self._take_most(paths, self._less)
            depth += 1

    def _changes(self, paths: set[Path]) -> bool:
        return self._less(paths) != self._bodies

    def _neutralize(self) -> None:
        words = neutral.neutral_words(self.kept_values)
        taken = self._take_most(
            list(words), lambda chosen: neutral.replaced(self._bodies, {k: words[k] for k in chosen})
        )
        self._neutral = {words[each] for each in taken}
        for text in self.kept_values:
            if isinstance(text, str):
                self._cut_down(text)

    def _cut_down(self, text: str) -> None:
        def spelled(removed: list[int]) -> str:
            gone = set(removed)
            return "".join(each for index, each in enumerate(text) if index not in gone)

        def holds(removed: list[int]) -> bool:
            return len(removed) < len(text) and self._holds(neutral.replaced(self._bodies, {text: spelled(removed)}))

        hidden = self._take(neutral.replaced(self._bodies, {text: neutral.masked(text)}))
        if hidden:
            text = neutral.masked(text)
        short = spelled(most_of(range(len(text)), holds))
        self._bodies = neutral.replaced(self._bodies, {text: short})
        if hidden or self._take(neutral.replaced(self._bodies, {short: neutral.masked(short)})):
            self._neutral.add(neutral.masked(short))

    def shrink(self) -> Cell | None:
        """None if the drift does not show a second time."""
        if not self._holds(self._bodies):
            return None
        self._take([_opened(body) for body in self._bodies])
        self._shorten_long_texts()
        before = None
        while before != self._bodies:
            before = self._bodies
            self._remove_structure()
        self._neutralize()
        return self._cells[self._case(self._bodies)]
