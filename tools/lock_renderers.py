"""Pin every package of the renderers route's environments: `python tools/lock_renderers.py`."""

import tempfile
from pathlib import Path

from lock import resolve

from route_parity.engines.renderers import DEFAULT_VERSION
from route_parity.engines.renderers import route as renderers

# The last version with the two flags that restore reasoning.
VERSIONS = ("0.1.7", DEFAULT_VERSION)
HEADER = "# Written by tools/lock_renderers.py. Installed with --no-deps."

if __name__ == "__main__":
    for version in VERSIONS:
        with tempfile.TemporaryDirectory() as scratch:
            pins = resolve(Path(scratch), renderers.requirements(version), "--universal")
        renderers.lock_file(version).write_text("\n".join([HEADER, *pins, ""]))
