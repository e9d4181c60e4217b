"""Where built-in data and the cache are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).parent.parent
# A wheel carries `cases/` and `templates/` inside the package; a checkout has them at its top.
_DATA = PACKAGE / "builtin" if (PACKAGE / "builtin").is_dir() else PACKAGE.parent.parent
BUILTIN_CASES = _DATA / "cases"
BUILTIN_FAMILIES = _DATA / "templates"


def cache_root() -> Path:
    return Path(os.environ.get("ROUTE_PARITY_CACHE") or user_cache_path("route-parity")).absolute()
