"""A refusal's message, in spellings that can be stored and compared."""

import json
import re

from route_parity.analysis.request_text import labelled_strings
from route_parity.core.vocabulary import API_WORDS

_LEFT_OUT = "…"
_LONGEST = 170
# A message is shortened before it gets here, at a place that moves with the length of its passing parts.
_COMPARED = 400
_SHARED_WORDS = 4

_STATUS = re.compile(r"HTTP \d{3}")
_PASSING = re.compile(
    "|".join(
        [
            r"\b\w+://[^\s'\"]+",  # URLs
            r"(?<![\w/#<.])(/[\w.@+-]+){2,}",  # paths
            r"\b\d{1,3}(\.\d{1,3}){3}(:\d+)?",  # addresses
            r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(Z|[+-][\d:]+)?|\b\d\d:\d\d:\d\d[\d.]*",  # times
            r"\b[\d.]+ ?(ms|s|seconds)\b",  # durations
            r"\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b|\b0x[\da-f]+|\b(?=[a-zA-Z_]*\d)\w{16,}|\b[\da-f]{8,}\b",  # ids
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
_WORD = re.compile(r"\w+")
_PLAIN_WORD = re.compile("[A-Za-z][a-z]*")


def is_crash(stable_message: str) -> bool:
    return stable_message.startswith("HTTP 5")


def stable(message: str, request: str) -> str:
    """Without what changes from one run or machine to the next, such as an id, a time or a path."""
    if twice := _KEYWORD_TWICE.fullmatch(message):
        name, kwargs = twice[1], json.loads(request).get("chat_template_kwargs")
        if isinstance(kwargs, dict) and name in kwargs:
            return f"HTTP 400: the template gets the keyword '{name}' twice"
    return _PASSING.sub(_LEFT_OUT, message)


def compared_part(message: str, request: str) -> str:
    """Less what only repeats the prompt: a place in it, and the further lines in which transformers quotes it."""
    first_line = stable(message, request).partition("\n")[0]
    return re.sub(r"position [\d-]+", "position", first_line)[:_COMPARED]


def _first_validation_error(error: re.Match[str]) -> str:
    """Its place is given by the API's keys alone: the rest are indexes, the user's keys and the server's classes."""
    keys = [key for key in re.findall(r"'(\w+)'", error[2]) if key in API_WORDS]
    return f"{error[1]} at {'.'.join(keys) or 'the body'}: {error[3]}"


def general(message: str, request: str) -> str:
    """Without the request's text and without numbers: the same for each request that is refused for this reason."""
    text = stable(message, request)
    status = found[0] if (found := _STATUS.match(text)) else ""
    text = _PYDANTIC.sub(_first_validation_error, text.removeprefix(status))
    text = _QUOTES_THE_INPUT.sub("", text)[:2000]
    text = _without_request_text(text, list(labelled_strings(request)))
    text = re.sub(r"\w*\d\w*", _LEFT_OUT, text)
    text = re.sub(f"{_LEFT_OUT}([ ,.]*{_LEFT_OUT})+", _LEFT_OUT, text)
    return status + text[:_LONGEST].rstrip()


def _without_request_text(message: str, strings: list[str]) -> str:
    """A plain word that a request has too is taken for the server's own, unless it is quoted or part of a passage."""
    request_text = "\n".join(strings)

    def unless_the_servers(quoted: re.Match[str]) -> str:
        start = quoted[2].partition("...")[0]
        is_the_users = start not in API_WORDS and start in request_text
        return f"'{_LEFT_OUT}'" if is_the_users else quoted[0]

    def unless_plain(word: re.Match[str]) -> str:
        is_the_servers = word[0] in API_WORDS or _PLAIN_WORD.fullmatch(word[0]) or word[0] not in request_text
        return word[0] if is_the_servers else _LEFT_OUT

    message = _QUOTED.sub(unless_the_servers, message)
    for text in sorted((each for each in strings if each in message), key=len, reverse=True):
        # After a colon, a word alone is a value that is being shown.
        start = r"(?<=[:=] )" if _PLAIN_WORD.fullmatch(text) else r"(?<!\w)"
        end = r"(?! \w)" if _PLAIN_WORD.fullmatch(text) else ""
        if _WORD.search(text):
            message = re.sub(rf"{start}{re.escape(text)}(?!\w){end}", _LEFT_OUT, message)
    return _WORD.sub(unless_plain, _without_passages(message, request_text))


def _without_passages(message: str, request_text: str) -> str:
    words = list(_WORD.finditer(message))
    shared: set[int] = set()
    for first, last in zip(words, words[_SHARED_WORDS - 1 :], strict=False):
        if message[first.start() : last.end()] in request_text:
            shared.update(range(first.start(), last.end()))
    return "".join(_LEFT_OUT if position in shared else each for position, each in enumerate(message))
