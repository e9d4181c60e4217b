"""Pasted curl commands. Only the body is taken: the URL and headers reach neither a case nor a message."""

import re
from collections.abc import Iterator

from route_parity.core.errors import InputError
from route_parity.requests.files.entry import MESSAGES_KEY, Entry, Place
from route_parity.requests.files.json_text import bodies
from route_parity.requests.files.shell import UNCLOSED, Command, Word, commands

CURL = r"[ \t]*+(?:(?:PS )?[^\s\"'{]{0,200}[$%>][ \t]*+)?curl(?:\.exe)?[ \t\xa0]"
"""The start of a line that runs curl, perhaps after a prompt."""

_PROGRAM = re.compile(r"(?:.*[/\\>$(])?curl(?:\.exe)?")
_DATA_OPTION = re.compile(r"(?s)(?:--(?:data(?:-raw|-binary|-ascii)?|json)(?:=|\Z)|-[#046fgikLNsSv]*d)(?P<attached>.*)")


def curl_entries(text: str, place: Place) -> Iterator[Entry]:
    # No line of a JSON body starts with `curl`. Cutting there keeps an open quote from spoiling the rest.
    for piece in re.split(rf"(?m)(?<!\\\n)^(?={CURL})", text):
        try:
            yield from _piece_entries(piece, place)
        except ValueError as error:
            yield place.error(str(error))
        place = place.at(piece, len(piece))


def _piece_entries(text: str, place: Place) -> Iterator[Entry]:
    position = 0
    for command in commands(text):
        start = command.words[0].start
        place, position = place.down(text.count("\n", position, start)), start
        try:
            yield from _Pasted(command, text, place).entries()
        except InputError as error:
            yield error


class _Pasted:
    def __init__(self, command: Command, text: str, place: Place) -> None:
        self._command, self._text, self._place = command, text, place

    def entries(self) -> list[Entry]:
        words, stdin = self._command.words, self._command.stdin
        for index, word in enumerate(words):
            if _PROGRAM.fullmatch(word.text):
                body = self._body(words[index + 1 :])
                return bodies(body.text, self._at(body.start)._replace(last_line=self._at(body.end).line))
        # `export`, `| jq` and a pasted reply are passed over, but a request never is.
        if any(MESSAGES_KEY.search(word.text) for word in [*words, stdin] if word):
            raise self._place.error(
                "this request is outside any curl command, and shell variables, files and pipes are "
                "not followed; put it after curl's -d, or in a file of its own"
            )
        return []

    def _at(self, position: int) -> Place:
        return self._place.down(self._text.count("\n", self._command.words[0].start, position))

    def _body(self, arguments: list[Word]) -> Word:
        found = []
        for word, following in zip(arguments, [*arguments[1:], None], strict=False):
            if option := _DATA_OPTION.match(word.text):
                if option["attached"]:
                    found.append(Word(word.start, word.end, option["attached"], word.problem, word.problem_at))
                elif following:
                    found.append(following)
        for word in [*found, *(word for word in arguments if word.problem == UNCLOSED)]:
            self._check(word)
        if not found:
            raise self._place.error("this curl command has no body: expected -d, --data-raw or --json")
        if len(found) > 1:
            raise self._at(found[1].start).error("this curl command has a second body; keep one")
        body, stdin = found[0], self._command.stdin
        if body.text in ("@-", "@/dev/stdin") and stdin:
            return self._check(stdin)
        if body.text.startswith("@"):
            raise self._at(body.start).error(
                "curl reads this body from a file or a pipe (@), which is not followed; give that file itself"
            )
        return body

    def _check(self, word: Word) -> Word:
        if word.problem:
            raise self._at(word.problem_at).error(word.problem)
        return word
