"""Where SGLang's lock files are, and the code that runs in its environments."""

from pathlib import Path

GUEST = Path(__file__).with_name("guest")
LOCKS = Path(__file__).with_name("locks")
