"""Pin every package of the environment that makes the reference: `python tools/lock_reference.py`."""

import tempfile
from pathlib import Path

from lock import resolve

from route_parity.models import pins

# A change to any of these can change verdicts. The baseline records all three.
RENDERING = ["transformers==5.19.0", "tokenizers==0.23.3", "jinja2==3.1.6"]
# Some models' tokenizers need these, and a user cannot add to the environment.
FOR_REAL_MODELS = ["protobuf", "sentencepiece", "tiktoken"]
HEADER = "# Written by tools/lock_reference.py. Installed with --no-deps."

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        locked = resolve(Path(scratch), [*RENDERING, *FOR_REAL_MODELS], "--universal")
    pins.LOCK.write_text("\n".join([HEADER, *locked, ""]))
