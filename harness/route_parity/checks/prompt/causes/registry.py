"""What a cause is made of, and the helpers that causes share."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from route_parity.checks.prompt.values import hashed_key, is_field_name
from route_parity.core.forms import ONLY_FORM
from route_parity.core.report import CauseInfo
from route_parity.core.template_input import Item, TemplateInput, path
from route_parity.core.wire import Body


class Touch(NamedTuple):
    """A JSON path that a rewrite changed, and the form of the cause that this is."""

    path: str
    form: str


Paths = Iterator[str]
Touches = Iterator[Touch]
Change = Callable[..., Iterator[str | Touch]]

AS_SENT = "On SGLang's chat route the as-sent hook cures it: try `--fix as-sent`, and see docs/as-sent.md."
IN_THE_ROUTE = "No request avoids it: report it to whoever makes that route."
INT64 = range(-(2**63), 2**64)


@dataclass(frozen=True, eq=False)
class Rewrite:
    """One variant of a cause. It changes a `TemplateInput` in place, and yields what it changed."""

    cause: str
    change: Change
    arguments: tuple[Any, ...]
    rank: int
    form: str = ONLY_FORM
    """The form of each path that `change` yields as a string, not as a `Touch`."""

    def apply(self, template_input: TemplateInput) -> list[Touch]:
        changed = self.change(template_input, *self.arguments)
        return [each if isinstance(each, Touch) else Touch(each, self.form) for each in changed]


@dataclass(frozen=True, eq=False)
class Cause:
    name: str
    info: CauseInfo
    change: Change
    arguments_by_form: Mapping[str, tuple[Any, ...]]
    narrow: bool
    """Its forms differ too little to matter, so a known-drift entry need not list them."""


def cause(
    name: str, explanation: str, remedy: str, variants: Mapping[str, Any] | None = None, *, narrow: bool = False
) -> Callable[[Change], Cause]:
    """Make a function a cause, for `order.py` to list.

    With `variants`, the function takes one of their values as its second argument; SGLang's own comes first.
    A variant's key is the cause's form, unless the function yields a `Touch`, which names its own.
    """

    def describe(change: Change) -> Cause:
        arguments: dict[str, tuple[Any, ...]] = {ONLY_FORM: ()}
        if variants is not None:
            arguments = {form: (value,) for form, value in variants.items()}
        return Cause(name, CauseInfo(explanation, remedy), change, arguments, narrow)

    return describe


def separators(*texts: str) -> dict[str, str]:
    """Variants that differ in what they join with."""
    return {f"joined with {json.dumps(text)}": text for text in texts}


def reorder(mapping: Body, first: Iterable[str]) -> bool:
    """Put these keys first, in place. Says whether that moved any."""
    ordered = {key: mapping[key] for key in first if key in mapping} | mapping
    if list(ordered) == list(mapping):
        return False
    mapping.clear()
    mapping.update(ordered)
    return True


def key_form(key: str) -> str:
    return f"the key {json.dumps(key)}" if is_field_name(key) else hashed_key(key)


def drop_named(mapping: Body, keys: Iterable[str], at: str) -> Touches:
    """Each key that goes is a form of its own."""
    for key in [key for key in keys if key in mapping]:
        del mapping[key]
        yield Touch(f"{at}.{key}", key_form(key))


def drop(mapping: Body, keys: Iterable[str], at: str) -> Paths:
    return (touch.path for touch in drop_named(mapping, keys, at))


def lost_beside_text(message: Item) -> Touches:
    """For a rewrite that keeps only a message's text."""
    for key in ("tool_calls", "reasoning_content"):
        if message.get(key):
            yield Touch(f"{path(message)}.{key}", f"loses {key_form(key)}")


def mappings(value: Any, at: str) -> Iterator[tuple[str, Body]]:
    """Every object in a value, outermost first, with its path."""
    if isinstance(value, dict):
        yield at, value
        for key, child in value.items():
            if isinstance(child, dict | list):
                yield from mappings(child, f"{at}.{key}")
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from mappings(child, f"{at}[{index}]")


def as_floats(text: str, exact: range) -> Any:
    """JSON as read by a parser that keeps only these integers."""
    return json.loads(text, parse_int=lambda digits: int(digits) if int(digits) in exact else float(digits))


def sort_keys(value: Any, at: str) -> Paths:
    return (where for where, mapping in mappings(value, at) if reorder(mapping, sorted(mapping)))
