"""Python imports this in each process of a whole server. Nothing here touches a request or its rendering."""

import functools
import importlib.machinery
import importlib.util
import inspect
import json
import os
import sys
from pathlib import Path
from typing import Any

from after_import import after_import
from shared_memory_claims import claim_shared_memory  # type: ignore[import-not-found]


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
                out.write(f"{json.dumps([str(request.rid), list(request.input_ids)])}\n".encode())
        return handle(self, request, *args, **kwargs)

    module.Scheduler.handle_generate_request = noting


def separate_rendezvous(module: Any) -> None:
    """Each replica of `--dp` is a world of its own. SGLang gives each a port to meet at, so that names its file."""
    construct = module.Scheduler.__init__

    @functools.wraps(construct)
    def constructing(*args: Any, **kwargs: Any) -> None:
        ports = inspect.signature(construct).bind(*args, **kwargs).arguments.get("port_args")
        os.environ["SGLANG_DISTRIBUTED_INIT_METHOD_OVERRIDE"] += f"-{getattr(ports, 'nccl_port', '')}"
        construct(*args, **kwargs)

    module.Scheduler.__init__ = constructing


def change_scheduler(module: Any) -> None:
    note_prompts(module)
    separate_rendezvous(module)


def mask_on_cpu(module: Any) -> None:
    """Older releases apply a grammar only on an accelerator, though xgrammar has a kernel for the CPU."""

    def apply_vocab_mask(_: object, logits: Any, vocab_mask: Any) -> None:
        sys.modules["xgrammar"].apply_token_bitmask_inplace(logits, vocab_mask, backend="cpu")

    module.XGrammarGrammar.apply_vocab_mask = apply_vocab_mask


def run_own_sitecustomize() -> None:
    """This file hides the environment's own, which may well change prompts."""
    others = [entry for entry in sys.path if Path(entry) != Path(__file__).parent]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


claim_shared_memory()
after_import("sglang.srt.managers.scheduler", change_scheduler)
if os.environ.get("ROUTE_PARITY_MASK_ON_CPU"):
    after_import("sglang.srt.constrained.xgrammar_backend", mask_on_cpu)
run_own_sitecustomize()
