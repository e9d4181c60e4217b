"""Where SGLang's code is, and ours that runs beside it."""

from pathlib import Path

from route_parity.installs.project import Project

PROJECT = Project(
    title="SGLang",
    distribution="sglang",
    package="sglang",
    layouts=("python", "."),
    # The first whose scheduler can be replaced.
    oldest="0.5.10",
    locked=("0.5.10.post1", "0.5.20", "0.5.23", "1.0.1"),
)
GUEST = Path(__file__).with_name("guest")
LOCKS = Path(__file__).with_name("locks")
