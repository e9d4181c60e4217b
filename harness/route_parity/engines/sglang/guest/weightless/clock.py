"""Some templates print the date, and a run must not depend on the day."""

from datetime import datetime
from typing import Any

from transformers.utils import chat_template_utils


def stop_clock(now: str) -> None:
    class Stopped(datetime):
        @classmethod
        def now(cls, tz: object = None) -> Any:
            return datetime.fromisoformat(now)

    vars(chat_template_utils)["datetime"] = Stopped
