"""A refusal's message, in spellings that can be stored and compared."""

import json
import re
from collections.abc import Container

from route_parity.checks.prompt.error_words import ERROR_WORDS
from route_parity.checks.prompt.request_text import labelled_strings
from route_parity.core.keys import short_hash
from route_parity.core.vocabulary import API_WORDS

_LEFT_OUT = "…"
_LONGEST = 170
# A message is shortened before it gets here, at a place that moves with the length of its passing parts.
_COMPARED = 400
_SHARED_WORDS = 4
_LONGEST_NUMBER = 7

_STATUS = re.compile(r"HTTP \d{3}")
_STATUS_LENGTH = len("HTTP 400")
_PASSING = re.compile(
    "|".join(
        [
            r"\b\w+://[^\s'\"]+",  # URLs
            r"(?<![\w/#<.])(/[\w.@+-]+){2,}",  # paths
            r"\b\d{1,3}(\.\d{1,3}){3}(:\d+)?",  # addresses
            r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(Z|[+-][\d:]+)?|\b\d\d:\d\d:\d\d[\d.]*",  # times
            r"\b[\d.]+ ?(ms|s|seconds)\b",  # durations
            r"\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b|\b0x[\da-f]+|\b(?=[a-zA-Z_]*\d)\w{16,}|\b[\da-f]{8,}\b",  # ids
            r"\b(req|request|chatcmpl|trace)[_-](?!id\b)[A-Za-z\d]{8,}|(?i:(?<=[ (_-]id[:=] )|(?<=[ (_-]id[:=]))[\w-]+",
            r"\b[a-z][a-z-]*-(?=[a-z]*\d)[a-z\d]{8,10}-[a-z\d]{5}\b",  # Kubernetes pods
        ]
    )
)
# Python 3.11 raises KeyError for a repeated keyword, where later ones raise TypeError, and SGLang answers by the type.
_KEYWORD_TWICE = re.compile(
    r"HTTP (?:400:|500: Internal server error:) (?:\S+ got multiple values for keyword argument )?'(\w+)'"
)
_PYDANTIC = re.compile(r"\{'type': '(\w+)', 'loc': \('body',? ?(.*?)\), 'msg': ['\"](.*?)['\"], 'input':.*")
_QUOTES_THE_INPUT = re.compile(r"""(['"]input['"]:|input_value=|\n).*""", re.DOTALL)
_QUOTED = re.compile(r"""(?<!\w)(['"`])([^'"`]+)(\1|$)""")
_ESCAPE = re.compile(r"\\(u[\da-fA-F]{4}|x[\da-fA-F]{2}|[nrt])")
# Positions and counts in a message say where a request is at fault, or how often, and not what the server's rule is.
_PLACES = re.compile(r"(?i)\b(line|column|char|position|index|tool|message|item) [\d-]+|(?<=[\[.])\d+(?=\]|\.\D)")
_HOW_MANY_ERRORS = re.compile(r"\d+ validation errors?:? ?")
_WORD = re.compile(r"\w+")
_PLAIN_WORD = re.compile("[A-Za-z][a-z]*")
_NUMBER = re.compile(r"\d+")


def is_crash(stable_message: str) -> bool:
    return stable_message.startswith("HTTP 5")


def stable(message: str, request: str) -> str:
    """The message without what changes from one run or machine to the next, such as an id, a time or a path."""
    if twice := _KEYWORD_TWICE.fullmatch(message):
        name, kwargs = twice[1], json.loads(request).get("chat_template_kwargs")
        if isinstance(kwargs, dict) and name in kwargs:
            return f"HTTP 400: the template gets the keyword '{name}' twice"
    return _PASSING.sub(_LEFT_OUT, message)


def compared_part(message: str, request: str) -> str:
    """The stable message without a position in the prompt, or the further lines in which transformers quotes it."""
    first_line = stable(message, request).partition("\n")[0]
    return re.sub(r"position [\d-]+", "position", first_line)[:_COMPARED]


def _first_validation_error(error: re.Match[str]) -> str:
    """Its place is given by the API's keys alone: the rest are indexes, the user's keys and the server's classes."""
    keys = [key for key in re.findall(r"'(\w+)'", error[2]) if key in API_WORDS]
    return f"{error[1]} at {'.'.join(keys) or 'the body'}: {error[3]}"


def without_what_differs(message: str, again: str) -> str:
    """Of two refusals of one request, a word that only one has is an id or a time."""
    words, others = message.split(" "), again.split(" ")
    if len(words) != len(others) or words[:2] != others[:2]:
        return message
    return " ".join(word if word == other else _LEFT_OUT for word, other in zip(words, others, strict=True))


def without_numbers(general_message: str) -> str:
    """For a refusal by size, whose numbers are mostly the request's own."""
    status, rest = general_message[:_STATUS_LENGTH], general_message[_STATUS_LENGTH:]
    return status + _NUMBER.sub(_LEFT_OUT, rest.partition(" #")[0])


def general(message: str, request: str, template_words: Container[str] = ()) -> str:
    """A spelling that is the same for each request that is refused for this reason, and fit to commit or post.

    A word stays only if errors, the chat API or the template are known to use it. A hash stands for the others.
    """
    text = stable(message, request)
    found = _STATUS.match(text)
    status = found[0] if found else ""
    text = _PYDANTIC.sub(_first_validation_error, text.removeprefix(status))
    text = _ESCAPE.sub(" ", _QUOTES_THE_INPUT.sub("", _HOW_MANY_ERRORS.sub("", text))[:2000])
    text = _PLACES.sub(lambda place: _NUMBER.sub(_LEFT_OUT, place[0]), text)
    strings = list(labelled_strings(request))
    text = _without_quotations(text, strings)
    request_text = request.lower()
    servers_own: list[tuple[int, str]] = []

    def if_harmless(word: re.Match[str]) -> str:
        lower = word[0].lower()
        if lower.isdigit() and len(lower) <= _LONGEST_NUMBER and (len(lower) < 3 or lower not in request_text):
            return word[0]
        if all(part in ERROR_WORDS or (part in template_words and not part.isdigit()) for part in lower.split("_")):
            return word[0]
        if lower not in request_text and lower.isalpha():
            servers_own.append((word.start(), lower))
        return _LEFT_OUT

    shown = re.sub(rf"{_LEFT_OUT}([ ,.'@-]*{_LEFT_OUT})+", _LEFT_OUT, _WORD.sub(if_harmless, text))
    shown = re.sub(f"[^ -~{_LEFT_OUT}]+", _LEFT_OUT, shown)[:_LONGEST].rstrip()
    hidden = " ".join(word for start, word in servers_own if start < _LONGEST)
    return status + shown + (f" #{short_hash(hidden, 6)}" if hidden else "")


def _without_quotations(message: str, strings: list[str]) -> str:
    """A plain word that a request has too is taken for the server's own, unless it is quoted or part of a passage."""
    request_text = "\n".join(strings)

    def unless_the_servers(quoted: re.Match[str]) -> str:
        start = quoted[2].partition("...")[0]
        is_the_users = start not in API_WORDS and start in request_text
        return f"'{_LEFT_OUT}'" if is_the_users else quoted[0]

    for text in sorted((each for each in strings if each in message and _WORD.search(each)), key=len, reverse=True):
        if _PLAIN_WORD.fullmatch(text):
            # After a colon, a word alone is a value that is being shown.
            message = re.sub(rf"(?<=[:=] ){text}(?! ?\w)", _LEFT_OUT, message)
        elif not text.isdigit():
            message = re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", _LEFT_OUT, message)
    return _without_passages(_QUOTED.sub(unless_the_servers, message), request_text)


def _without_passages(message: str, request_text: str) -> str:
    words = list(_WORD.finditer(message))
    shared: set[int] = set()
    for first, last in zip(words, words[_SHARED_WORDS - 1 :], strict=False):
        if message[first.start() : last.end()] in request_text:
            shared.update(range(first.start(), last.end()))
    return "".join(_LEFT_OUT if position in shared else each for position, each in enumerate(message))
