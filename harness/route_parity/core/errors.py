"""Errors whose message is written for the user."""


class ParityError(Exception):
    """The run cannot go on as asked. The command prints the message and exits 2."""


class InputError(ParityError):
    """A file that the user wrote is wrong."""

    def __init__(self, source: object, line: int | None, cause: str) -> None:
        super().__init__(f"{source}:{line}: {cause}" if line else f"{source}: {cause}")


class EngineError(ParityError):
    """An engine could not be built, started or reached."""


def unknown(kind: str, name: str, known: list[str]) -> str:
    """Say that a name is not known, and point to the nearest that is."""
    from difflib import get_close_matches

    if nearest := get_close_matches(name, known, n=1, cutoff=0.5):
        return f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?"
    return f"unknown {kind} {name!r}; choose from {', '.join(known)}"
