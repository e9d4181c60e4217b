"""What real releases do with a request's effort when the server has a default for it."""

from dataclasses import dataclass

from support import ask

RELEASES = ("0.5.20", "0.5.23", "1.0.1")
"""0.5.10.post1 has no default template kwargs."""
SERVER = {
    "families": "qwen3.8",
    "releases": RELEASES,
    "server_args": """--default-chat-template-kwargs '{"reasoning_effort": "medium"}'""",
}


@dataclass(frozen=True)
class ReleasePlay:
    forms: dict[str, list[str]]
    request: dict
    releases: tuple[str, ...]
    """Those that have the fault. The others must match."""

    def __str__(self):
        return "+".join(self.forms)


AS_A_FIELD = ReleasePlay(
    {"effort-overridden-by-default": ["sent as a field"]}, ask("Name a buoy.", reasoning_effort="low"), RELEASES
)
IN_KWARGS = ReleasePlay(
    {"effort-overridden-by-default": ["sent in chat_template_kwargs"]},
    ask("Name a buoy.", chat_template_kwargs={"reasoning_effort": "low"}),
    ("0.5.20", "0.5.23"),
)
PLAYS = [AS_A_FIELD, IN_KWARGS]
