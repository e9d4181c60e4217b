"""Install packages from conda-forge, on a machine that has no conda. Needs py-rattler.

conda_forge.py PREFIX PINS SPEC...     install, holding to the versions in the file PINS
conda_forge.py - PINS SPEC...          write the newest versions to PINS instead
"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

from rattler import VirtualPackage, install, solve  # type: ignore[import-not-found]


async def main(prefix: str, pins: str, *specs: str) -> None:
    lines = [] if prefix == "-" else Path(pins).read_text().splitlines()
    held = [line for line in lines if not line.startswith("#")]
    records = await solve(["conda-forge"], specs, constraints=held, virtual_packages=VirtualPackage.detect())
    if prefix == "-":
        Path(pins).write_text("".join(sorted(f"{each.name.normalized}=={each.version}\n" for each in records)))
    else:
        await install(records, prefix, show_progress=False)


if __name__ == "__main__":
    # The prefix is installed once, so a cache of its packages would only double its size.
    with tempfile.TemporaryDirectory() as cache:
        os.environ["RATTLER_CACHE_DIR"] = cache
        asyncio.run(main(*sys.argv[1:]))
