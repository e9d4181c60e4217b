"""Asking a route what it is about a request that it refuses."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from route_parity.checks.prompt import complaints
from route_parity.checks.prompt.causes import FEATURES, TOO_LARGE
from route_parity.checks.prompt.ordinary import Path, company, ordinary_request, plain_request
from route_parity.checks.prompt.shrink import most_of
from route_parity.checks.prompt.values import (
    MISSING,
    hashed_key,
    is_field_name,
    kind_of,
    kind_of_arguments,
    plainest_like,
)
from route_parity.core import forms, wire
from route_parity.core.cell import Proof
from route_parity.core.keys import short_hash
from route_parity.core.reading import Outcome, Reading
from route_parity.core.template_input import is_text, objects
from route_parity.core.vocabulary import API_WORDS
from route_parity.core.wire import Body

_MOST_PATHS = 5
# Two bytes a token, so that padded text is at least as long as what it replaces by either measure.
_PADDING = " a"


class _Change(NamedTuple):
    path: Path
    old: Any
    new: Any


def _changes(old: Any, new: Any, path: Path = ()) -> Iterator[_Change]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changes(old.get(key, MISSING), new.get(key, MISSING), (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from _changes(before, after, (*path, index))
    elif type(old) is not type(new) or old != new:
        yield _Change(path, old, new)


def _inner_removals(value: Any, path: Path) -> Iterator[_Change]:
    """Each key inside a value, taken out by itself."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield _Change((*path, key), child, MISSING)
            yield from _inner_removals(child, (*path, key))
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from _inner_removals(child, (*path, index))


def _applied(body: Body, changes: Sequence[_Change]) -> Body:
    body = copy.deepcopy(body)
    # The deepest first, while what holds them is still there.
    for change in sorted(changes, key=lambda each: -len(each.path)):
        holder: Any = body
        for step in change.path[:-1]:
            holder = holder[step]
        if change.new is MISSING:
            del holder[change.path[-1]]
        else:
            holder[change.path[-1]] = change.new
    return body


def _described(change: _Change, body: Body) -> str:
    """Which key, and what kind of value it has."""
    key = next(step for step in reversed(change.path) if isinstance(step, str))
    kind = kind_of_arguments(change.old) if key == "arguments" else kind_of(change.old)
    # A field of the request or of a message, or a template kwarg, is some API's own. Further in, a key is the user's.
    depth_of_fields = {"messages": 3, "chat_template_kwargs": 2}.get(str(change.path[0]), 1)
    is_field = len(change.path) == depth_of_fields
    name = key if (is_field and is_field_name(key)) or key in API_WORDS else hashed_key(key)
    match change.path:
        case ("messages", int(index), str()) if key != "role":
            message = body["messages"][index]
            calls = " and there are calls" if key == "content" and message.get("tool_calls") else ""
            return f"{name} is {kind} where role is {kind_of(message.get('role', MISSING))}{calls}"
    return f"{name} is {kind}"


def _size(body: Body) -> int:
    return len(wire.dumps(body).encode())


def _pad(body: Body, length: int) -> bool:
    """Lengthen the first text of any message. Says whether there is one."""
    padding = (_PADDING * length)[:length]
    for message in objects(body.get("messages")):
        if isinstance(message.get("content"), str):
            message["content"] += padding
            return True
        for part in filter(is_text, objects(message.get("content"))):
            part["text"] += padding
            return True
    return False


class Refused(NamedTuple):
    proof: Proof
    """Its one form says what was refused. The caller adds how."""
    own_message: str = ""
    """Where a request has several faults, the general message for this one alone."""


class RefusalProbe:
    def __init__(self, request: str, message: str, read: Callable[[str], Reading]) -> None:
        self._request, self._message, self._read = request, message, read
        self._body = wire.loads(request)

    def findings(self) -> tuple[Refused, ...]:
        too_large = Refused(Proof(TOO_LARGE, ("$",), None, (forms.from_size(_size(self._body)),)))
        if self._message.startswith("HTTP 413"):
            return (too_large,)
        features = self._curing_features()
        served = self._without(features) if features else plain_request()
        if self._is_refused_once_as_large(served):
            return (too_large,)
        if len(features) == 1:
            return (Refused(self._proof(features[0])),)
        return tuple(self._alone(name, [each for each in features if each != name]) for name in features)

    def _alone(self, feature: str, others: list[str]) -> Refused:
        """A server names only the first fault that it finds, so each is shown to it without the others."""
        request = wire.dumps(self._without(others))
        message = self._read(request).message
        proof = RefusalProbe(request, message, self._read)._proof(feature)
        return Refused(replace(proof, paths=self._paths(feature)[:_MOST_PATHS]), complaints.general(message, request))

    def _is_refused_alike(self, body: Body) -> bool:
        def gist(message: str, request: str) -> str:
            return complaints.without_numbers(complaints.general(message, request))

        request = wire.dumps(body)
        reading = self._read(request)
        if reading.outcome is not Outcome.REFUSED:
            return False
        return gist(reading.message, request) == gist(self._message, self._request)

    def _is_served(self, body: Body) -> bool:
        return self._read(wire.dumps(body)).outcome is Outcome.SERVED

    def _without(self, features: Sequence[str]) -> Body:
        body: Body = wire.loads(self._request)
        for name in features:
            list(FEATURES[name](body))
        return body

    def _paths(self, feature: str) -> tuple[str, ...]:
        return tuple(FEATURES[feature](wire.loads(self._request)))

    def _curing_features(self) -> list[str]:
        present = [name for name in FEATURES if self._paths(name)]
        for name in present:
            if self._is_served(self._without([name])):
                return [name]
        if len(present) < 2 or not self._is_served(self._without(present)):
            return []
        for name in reversed(present):
            rest = [each for each in present if each != name]
            if self._is_served(self._without(rest)):
                present = rest
        return present

    def _is_refused_once_as_large(self, served: Body) -> bool:
        """Taking a feature out also makes a request smaller, and that may be all that it takes."""
        missing = _size(self._body) - _size(served)
        return missing > 0 and _pad(served, missing) and self._is_refused_alike(served)

    def _proof(self, feature: str) -> Proof:
        by_kind = self._refused_kinds(list(_changes(self._body, self._without([feature]))))
        culprits = [change for each in by_kind.values() for change in each]
        form = ", ".join(sorted(by_kind)) + self._narrowing(culprits)
        return Proof(feature, self._paths(feature)[:_MOST_PATHS], None, (form,))

    def _refused_kinds(self, changes: list[_Change]) -> dict[str, list[_Change]]:
        """Of all that the cure changes, the kinds of value that cannot stay."""
        opened = [change for change in changes if isinstance(change.old, dict) or change.path == ("tools",)]
        inner = [each for change in opened for each in _inner_removals(change.old, change.path)]
        by_kind: dict[str, list[_Change]] = defaultdict(list)
        # What holds other values is put back first, so that the innermost takes the blame.
        for change in [*changes, *sorted(inner, key=lambda each: (not isinstance(each.old, dict), len(each.path)))]:
            by_kind[_described(change, self._body)].append(change)

        def can_stay(kinds: list[str]) -> bool:
            rest = [change for kind, each in by_kind.items() if kind not in kinds for change in each]
            return bool(rest) and self._is_served(_applied(self._body, rest))

        harmless = most_of(list(by_kind), can_stay)
        return {kind: each for kind, each in by_kind.items() if kind not in harmless}

    def _narrowing(self, culprits: list[_Change]) -> str:
        """Nothing if the route refuses all of this kind: an accepted oddity must not excuse refusing every request."""
        present = [change for change in culprits if change.old is not MISSING]
        plain = [change._replace(new=plainest_like(change.old, change.path[-1])) for change in present]
        if any(each.new != each.old for each in plain) and not self._is_refused_alike(_applied(self._body, plain)):
            return f", with the value {short_hash(wire.dumps([each.old for each in present]), 6)}"
        # Values of one kind in like places give one and the same ordinary request.
        values = {change.path: change.old for change in culprits} | {change.path: change.new for change in plain}
        around = (ordinary_request(self._body, path, value) for path, value in values.items())
        ordinary = {wire.dumps(each): each for each in around if each is not None}
        if ordinary and not any(map(self._is_refused_alike, list(ordinary.values())[:_MOST_PATHS])):
            return f", only {company(self._body, values)}"
        return ""
