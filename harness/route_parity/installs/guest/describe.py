"""Say where a package is in this environment, and what is installed. A line of JSON in, a line of JSON out."""

import json
import os
import sys
from importlib import metadata, util

spec = util.find_spec(json.loads(sys.stdin.readline()))
versions: dict[str, str] = {}
for distribution in metadata.distributions():
    # Of two with one name, Python imports the first.
    if distribution.name:
        versions.setdefault(distribution.name, distribution.version)
file = spec and spec.origin and os.path.realpath(spec.origin)
print(json.dumps({"file": file, "versions": versions, "path": sys.path[1:]}), flush=True)
