"""Revising a known-drift file, so that the user's comments and layout stay.

ruamel.yaml's round trip makes the edits. It has one indentation for a whole file, joins wrapped lines and drops some
comments, so only the sections that changed are taken from its output.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import StringIO
from textwrap import indent
from typing import Any

import msgspec
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from route_parity.checks.prompt.causes import CATALOG
from route_parity.core.errors import InputError, ParityError
from route_parity.core.known import DEFAULT_ROUTES, Entry
from route_parity.gate.known import KnownFile, parsed
from route_parity.gate.known_sections import WHOLE, Section, Sections, margin, sections_of
from route_parity.system.yaml import YamlFile

_PLAIN = re.compile(r"(?!(null|true|false|yes|no|on|off)$)\w[\w.@/-]*", re.ASCII | re.IGNORECASE)
_NEVER_WRAP = 2**31


@dataclass(frozen=True)
class Revision:
    added: Sequence[Entry]
    tightened: Mapping[Entry, tuple[str, ...]]
    """Entries that had no forms, with those that they get."""
    pruned: Sequence[Entry]
    baseline: str | None

    def with_forms(self, entry: Entry) -> Entry:
        return msgspec.structs.replace(entry, forms=self.tightened.get(entry, entry.forms))

    def applied_to(self, old: Sequence[Entry]) -> list[Entry]:
        """A new entry goes in by the name of its cause, so that what two branches add seldom meets in a merge."""
        entries = [self.with_forms(each) for each in old if each not in self.pruned]
        for added in self.added:
            places = [index for index, each in enumerate(entries, 1) if each.cause <= added.cause]
            entries.insert(max(places, default=0), added)
        return entries


class _TextResolver(VersionedResolver):
    """Leaves a plain scalar as it is spelled: the release `1.10` is not the number 1.1."""

    @property
    def versioned_resolver(self) -> Any:
        return {"": [("tag:yaml.org,2002:null", re.compile("^$"))]}


def _styled(key: str, value: str | Sequence[str]) -> Any:
    if isinstance(value, str):
        return value if _PLAIN.fullmatch(value) else DoubleQuotedScalarString(value)
    listed = CommentedSeq(_styled(key, each) for each in value)
    if key != "forms" or len(value) == 1:
        listed.fa.set_flow_style()
    return listed


def _fields(entry: Entry) -> CommentedMap:
    fields = msgspec.to_builtins(entry)
    if entry.routes == DEFAULT_ROUTES:
        fields.pop("routes", None)
    return CommentedMap((key, _styled(key, value)) for key, value in fields.items() if value)


def _edit(document: CommentedMap, old: KnownFile, revision: Revision) -> None:
    if revision.baseline and revision.baseline != old.baseline:
        if "baseline" not in document:
            document.insert(0, "baseline", None)
        document["baseline"] = _styled("baseline", revision.baseline)
    if not old.known:
        document["known"] = CommentedSeq()
    for index, entry in reversed(list(enumerate(old.known))):
        if entry in revision.pruned:
            del document["known"][index]
        elif entry in revision.tightened:
            document["known"][index]["forms"] = _styled("forms", revision.tightened[entry])
    for index, entry in enumerate(revision.applied_to(old.known)):
        if entry in revision.added:
            document["known"].insert(index, _fields(entry))
    if not document["known"] and not document.fa.flow_style():
        # ruamel.yaml would write the `[]` on a line of its own if `known:` has a comment.
        document["known"] = None


def _round_trip(sections: list[Section], old: KnownFile, revision: Revision) -> str:
    """The revised file, indented as its first key and its first entry are."""
    text = "".join(each.body for each in sections)
    first_entry = next((each.body[margin(text) :] for each in sections if isinstance(each.name, Entry)), "  - cause")
    yaml = YAML()
    yaml.Resolver, yaml.preserve_quotes, yaml.width = _TextResolver, True, _NEVER_WRAP
    yaml.indent(sequence=margin(first_entry) + 2, offset=margin(first_entry))
    # ruamel.yaml rejects a tab after a key or before a comment, which YAML allows.
    document = yaml.load(text.replace("\t", " ")) or CommentedMap()
    _edit(document, old, revision)
    out = StringIO()
    yaml.dump(document, out)
    return indent(out.getvalue(), " " * margin(text))


def _explanation(entry: Entry) -> str:
    return f"# {CATALOG[entry.cause].explanation}\n"


def _prune(sections: Sections, pruned: Sequence[Entry]) -> None:
    """An entry takes its own comments with it, and leaves those that are about the file."""
    kept: list[Section] = []
    for index, section in enumerate(sections.items):
        follows_a_blank_line = re.match(r"[ \t]*\n", section.above)
        if not isinstance(section.name, Entry) or section.name not in pruned:
            if kept and kept[-1].below and not follows_a_blank_line:
                section.above = "\n" + section.above
            kept.append(section)
            continue
        if sections.items[index - 1].name == "known" and not follows_a_blank_line:
            # Right under `known:`, a comment of the user's may be about the whole list.
            lines = section.above.splitlines(keepends=True)
            kept[-1].below = "".join(line for line in lines if line.lstrip() != _explanation(section.name))
        kept[-1].below += section.below
    sections.items = kept


def _changed_names(sections: list[Section], old: KnownFile, revision: Revision) -> set[str | Entry]:
    changed: set[str | Entry] = {WHOLE, *revision.tightened}
    if revision.baseline != old.baseline:
        changed.add("baseline")
    has_dashes = any(isinstance(each.name, Entry) for each in sections)
    if not has_dashes and revision.applied_to(old.known) != list(old.known):
        changed.add("known")
    return changed


def _edited(file: YamlFile, old: KnownFile, revision: Revision) -> str:
    sections = sections_of(file, old.known)
    changed = _changed_names(sections.items, old, revision)
    revised = YamlFile(file.source, _round_trip(sections.items, old, revision))
    dumped = sections_of(revised, revision.applied_to(old.known))
    _prune(sections, revision.pruned)
    names = [revision.with_forms(each.name) if isinstance(each.name, Entry) else each.name for each in sections.items]
    text = sections.head
    for new in dumped.items:
        if new.name not in names:
            if isinstance(new.name, Entry):
                text += "\n" + " " * margin(new.body) + _explanation(new.name)
            text += new.body
            continue
        section = sections.items.pop(names.index(new.name))
        names.remove(new.name)
        body = section.body
        if section.name in changed:
            body = new.body
            if lost := [comment for comment in section.comments() if comment not in body]:
                raise ParityError(
                    f"{file.source} is left as it was: an edit would lose the comment {lost[0]!r}. "
                    "Move it to a line of its own, above the entry or the list that holds it"
                )
        text += section.above + body + section.below
    return text + sections.tail


def revised_text(file: YamlFile, revision: Revision) -> str:
    old = parsed(file)
    entries = revision.applied_to(old.known)
    if revision.baseline == old.baseline and entries == list(old.known):
        return file.text
    newline = re.search(r"\r\n?", file.text)
    text = re.sub(r"\r\n?", "\n", file.text)
    if text and not text.endswith("\n"):
        text += "\n"
    try:
        text = _edited(YamlFile(file.source, text), old, revision)
        new = parsed(YamlFile(file.source, text))
        intact = new.baseline == revision.baseline and Counter(new.known) == Counter(entries)
    except (InputError, YAMLError):
        intact = False
    if not intact:
        raise ParityError(
            f"{file.source} is left as it was: after the edit its entries would not be the intended ones. "
            "Write out text that they share through an anchor, and spell a tab in a value as \\t in double quotes"
        )
    return text.replace("\n", newline[0]) if newline else text
