"""A prompt's outline: its text, with a label in place of each thing that the request or the server put in.

A word stays only if the template or the chat API has it, so an outline can be committed and posted.
"""

import json
import re
from collections.abc import Sequence
from functools import lru_cache

from route_parity.checks.prompt.request_text import KEY, labelled_strings
from route_parity.core.template_input import objects
from route_parity.core.vocabulary import API_WORDS
from route_parity.core.wire import Body

LEFT_OUT = "«…»"
SCHEMA = "«parameters»"
"""A tool's whole schema, where the prompt has it just as it was sent."""
# Finding the request's strings takes time in proportion to their number and the prompt's length.
_LONGEST_PROMPT = 200_000
_SHORTEST_STRING = 4
_INSIDE_A_TOOL = " " * 8

_LABELS = sorted(API_WORDS)
# While strings are being replaced, each label is one surrogate, which no prompt can hold.
_STAND_INS = {label: chr(0xD800 + number) for number, label in enumerate([*_LABELS, "date"])}
_SPELLED = {stand_in: f"«{label}»" for label, stand_in in _STAND_INS.items()}
_WORD = r"[\w\x80-\U0010ffff]+"
_PHRASE = re.compile(f"{_WORD}(?: {_WORD})*")
_NEIGHBOURS = re.compile(f"{LEFT_OUT}(?:[ .,!?'/@-]*{LEFT_OUT})+")


class Outliner:
    """For one template."""

    def __init__(self, template_source: str, markers: Sequence[str]) -> None:
        source = re.sub(r"\\+[nt]", " ", template_source)
        self._public_text = "\n".join([source, *markers, *_LABELS])
        self.public_words = frozenset(re.findall(_WORD, self._public_text.lower()))
        kept_whole = [*map(re.escape, sorted(markers, key=len, reverse=True)), "[\ud800-\udfff]"]
        self._pieces = re.compile(f"({'|'.join(kept_whole)})")
        self._public = lru_cache(maxsize=4096)(self._without_other_words)

    def outline(self, prompt: str, request: str, dates: Sequence[str] = ()) -> str:
        """Empty for a very long prompt. `dates` are today's, as the template spells them."""
        if len(prompt) > _LONGEST_PROMPT:
            return ""
        for spelling, label in _spellings(request):
            if spelling in prompt and spelling not in self._public_text:
                prompt = prompt.replace(spelling, _STAND_INS[label])
        for date in dates:
            prompt = prompt.replace(date, _STAND_INS["date"])
        pieces = self._pieces.split(prompt)
        pieces[0::2] = map(self._public, pieces[0::2])
        pieces[1::2] = [_SPELLED.get(each, each) for each in pieces[1::2]]
        return "".join(pieces)

    def _without_other_words(self, text: str) -> str:
        def if_public(phrase: re.Match[str]) -> str:
            words = phrase[0].lower().split(" ")
            return phrase[0] if self.public_words.issuperset(words) and not phrase[0].isdigit() else LEFT_OUT

        return _NEIGHBOURS.sub(LEFT_OUT, _PHRASE.sub(if_public, text))


def _schemas(body: Body) -> list[Body]:
    functions = objects([tool.get("function") for tool in objects(body.get("tools"))])
    return [schema for schema in objects([each.get("parameters") for each in functions]) if schema]


@lru_cache(maxsize=512)
def _spellings(request: str) -> list[tuple[str, str]]:
    """The request's strings and tool schemas, in the spellings that templates use, with their labels. Longest first."""
    found = {}
    for text, label in labelled_strings(request).items():
        if label != KEY and len(text) >= _SHORTEST_STRING:
            found[text] = found[json.dumps(text, ensure_ascii=False)[1:-1]] = label
    for schema in _schemas(json.loads(request)):
        indented = json.dumps(schema, ensure_ascii=False, indent=4).replace("\n", "\n" + _INSIDE_A_TOOL)
        found[indented] = found[json.dumps(schema, ensure_ascii=False)] = "parameters"
    return sorted(found.items(), key=lambda each: -len(each[0]))
