"""Python imports this in each process of a whole server. Nothing here touches a request or its rendering."""

import functools
import json
import os
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any


def note_prompts(module: Any) -> None:
    """Write down the ids that the scheduler receives. Older releases and the Rust front end do not show them."""
    handle = getattr(module.Scheduler, "handle_generate_request", None)
    if handle is None:
        return
    notes = Path(os.environ["ROUTE_PARITY_PROMPTS"])

    @functools.wraps(handle)
    def noting(self: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        if request.input_ids is not None:
            with notes.open("ab", buffering=0) as out:
                out.write(f"{json.dumps(list(request.input_ids))}\n".encode())
        return handle(self, request, *args, **kwargs)

    module.Scheduler.handle_generate_request = noting


def mask_on_cpu(module: Any) -> None:
    """Older releases apply a grammar only on an accelerator, though xgrammar has a kernel for the CPU."""

    def apply_vocab_mask(_: object, logits: Any, vocab_mask: Any) -> None:
        sys.modules["xgrammar"].apply_token_bitmask_inplace(logits, vocab_mask, backend="cpu")

    module.XGrammarGrammar.apply_vocab_mask = apply_vocab_mask


class AfterImport:
    """Importing SGLang from here would change the order in which its modules load."""

    def __init__(self, name: str, action: Callable[[Any], None]) -> None:
        self._name, self._action = name, action

    def find_spec(self, name: str, path: Any = None, target: object = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name == self._name else None
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_then_act(module: Any) -> None:
            execute(module)
            self._action(module)

        spec.loader.exec_module = execute_then_act
        return spec  # type: ignore[no-any-return]


sys.meta_path.insert(0, AfterImport("sglang.srt.managers.scheduler", note_prompts))
if os.environ.get("ROUTE_PARITY_MASK_ON_CPU"):
    sys.meta_path.insert(0, AfterImport("sglang.srt.constrained.xgrammar_backend", mask_on_cpu))
