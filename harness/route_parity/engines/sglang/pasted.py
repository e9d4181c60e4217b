"""From what a user pasted, up to a whole `docker run` line, to the flags that SGLang is given."""

import re
import shlex
from collections.abc import Iterable
from itertools import dropwhile, pairwise, takewhile

from route_parity.core.errors import ParityError
from route_parity.engines.sglang.flags import without_flags

# They guard or place the server, or name the model, which is the run's to choose.
_NOT_FOR_OUR_SERVERS = re.compile(
    r"--(.*(api-key|password|secret|watermark).*|ssl-.*|host|port|model|model-path"
    r"|hicache-storage-backend-extra-config|unified-cache-external-linker-config)"
)
_COMMAND_LINE = re.compile(r"^-|\s--\w|\ssglang\.launch_server|sglang\s+serve|(docker|podman|nerdctl)\s+run\s")
_LAUNCHER = re.compile(r"(-m)?sglang\.launch_server|\S*launch_server\.py")
_CONTAINER_TOOL = re.compile(r"(\S*[/-])?(docker|podman|nerdctl)")
_DOCKER_SWITCH = re.compile(
    r"-[ditPq]+|--(rm|detach|interactive|tty|privileged|init|read-only|publish-all|no-healthcheck|oom-kill-disable"
    r"|quiet|sig-proxy|replace)"
)
_DOCKER_FLAG = re.compile(r"--[\w-]+|-[ditPq]*[a-z]")
_SHELL_OPERATOR = re.compile(r"&&?|\|[|&]?|;|[\d&]?>.*")


def _split(line: str) -> list[str]:
    without_comments = re.sub(r"(?m)^[ \t]*#.*\n", "", line)
    try:
        return shlex.split(re.sub(r"\\[ \t]*\r?\n", " ", without_comments))
    except ValueError as error:
        raise ParityError(f"cannot read the flags for SGLang: {error}") from None


def _after_launcher(words: list[str]) -> list[str] | None:
    for end, (previous, word) in enumerate(pairwise(["", *words]), start=1):
        if _LAUNCHER.fullmatch(word) or (previous.rpartition("/")[2], word) == ("sglang", "serve"):
            return words[end:]
        is_script = re.fullmatch("-[a-z]*c", previous) and "sglang" in word
        if is_script and (inner := _after_launcher(_split(word))) is not None:
            return inner
    return None


def _after_image(words: list[str]) -> list[str] | None:
    """For a container whose entry point starts the server."""
    from_tool = dropwhile(lambda word: not _CONTAINER_TOOL.fullmatch(word), words)
    rest = dropwhile(lambda word: word != "run", from_tool)
    if next(rest, None) is None:
        return None
    for word in rest:
        if not word.startswith("-"):
            return list(rest)
        if _DOCKER_FLAG.fullmatch(word) and not _DOCKER_SWITCH.fullmatch(word):
            next(rest, None)
    raise ParityError("cannot tell where the container's flags end: give only those that follow its image")


def _flags_of(words: list[str]) -> list[str]:
    """Of a whole command, only the flags of SGLang's own part. Flags alone stay as they are."""
    own = _after_launcher(words)
    if own is None and words and words[0].startswith("-"):
        return words
    if own is None:
        own = _after_image(words)
    flags = dropwhile(lambda word: not word.startswith("--"), words if own is None else own)
    return list(takewhile(lambda word: not _SHELL_OPERATOR.fullmatch(word), flags))


def sglang_flags(values: Iterable[str]) -> tuple[str, ...]:
    """Each value is some flags, a whole command, or one word, such as a JSON object."""
    words: list[str] = []
    for value in values:
        is_one_word = value.lstrip().startswith(("{", "[")) or not _COMMAND_LINE.search(value)
        words += [value] if is_one_word else _flags_of(_split(value))
    # A list in a file may spell a whole command, one word to an item.
    if any(word.startswith("--") for word in words):
        words = _flags_of(words)
    return tuple(without_flags(_NOT_FOR_OUR_SERVERS, words))
