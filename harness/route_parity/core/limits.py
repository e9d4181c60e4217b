"""Limits on input, set well above real use. Past one, input is refused before any work is done on it."""

REQUEST_BYTES = 16 * 2**20
NESTING = 100
YAML_NODES = 1_000_000
CASES_PER_FILE = 20_000
WHOLE_TEXT = 4 * REQUEST_BYTES
"""The most of a request file that is held at once. Only a run of JSON bodies can be read piece by piece."""
SHELL_PIECES = 200_000

TOO_LARGE = f"the request is larger than {REQUEST_BYTES >> 20} MiB"
TOO_DEEP = f"the request is nested more than {NESTING} levels deep"
TOO_LONG = f"more than {WHOLE_TEXT >> 20} MiB in one piece; save many requests as JSON Lines, one to a line"
