"""`python -m weightless FLAGS` serves one model. With no flags, it forks a server for each order."""

import gc
import importlib
import os
import sys

from . import stubs

# Whatever a library prints must not be taken for an answer.
answers = os.dup(1)
os.dup2(2, 1)
# Collections during the import find nothing, and in a fork they would copy every page that they touch.
gc.disable()
stubs.install()
stubs.note_misses(set(os.environ.get("ROUTE_PARITY_LEFT_OUT", "").split()))

shortcuts = bool(os.environ.get("ROUTE_PARITY_SHORTCUTS"))
if shortcuts:
    from . import memos, vocabulary

    memos.before_sglang()
    vocabulary.share()

from . import forks, server  # noqa: E402

if os.environ.get("ROUTE_PARITY_AS_SENT"):
    importlib.import_module("as_sent").install()
if sys.argv[1:]:
    gc.enable()
    server.serve(sys.argv[1:], {})
else:
    forks.take_orders(answers, shortcuts)
