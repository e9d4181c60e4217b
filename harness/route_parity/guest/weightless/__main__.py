"""`python -m weightless FLAGS` serves one model. With no flags it imports once and forks a server per order."""

import gc
import os
import sys

from . import stubs

# Whatever a library prints must not be taken for an answer.
answers = os.dup(1)
os.dup2(2, 1)
# Collections during the import find nothing, and in a fork they would copy every page that they touch.
gc.disable()
stubs.install()

from . import forks, server  # noqa: E402

if sys.argv[1:]:
    gc.enable()
    server.serve(sys.argv[1:], {})
else:
    forks.take_orders(answers)
