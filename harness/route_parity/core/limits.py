"""Limits on input, set well above real use. Past one, input is refused before any work is done on it."""

REQUEST_BYTES = 16 * 2**20
NESTING = 100
YAML_NODES = 1_000_000
CASES_PER_FILE = 20_000
