"""Which request the running code works for.

Not a context variable: SGLang's shared tasks (its reply loop, its batching tokenizer) are started by the first request
that needs them, and would inherit that request's context while they work for others.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class Request:
    workers: set[object] = field(default_factory=set)
    """The tasks and threads that now work for this request alone."""
    stubs_called: list[str] = field(default_factory=list)


in_flight: set[Request] = set()


def current_worker() -> object:
    try:
        return asyncio.current_task() or threading.current_thread()
    except RuntimeError:  # No event loop runs in this thread.
        return threading.current_thread()


def _current_request() -> Request | None:
    worker = current_worker()
    # A copy, because the event loop changes the set while a pool's thread reads it.
    return next((request for request in in_flight.copy() if worker in request.workers), None)


def possible_callers() -> set[Request]:
    """The one request that the running code works for. If that is not known, every request in flight."""
    request = _current_request()
    return {request} if request else in_flight.copy()


def follow_into_thread_pools() -> None:
    """From 0.5.23, SGLang renders in the event loop's thread pool, whose jobs go through `submit` like any pool's."""
    submit = ThreadPoolExecutor.submit

    def submit_for_request(pool: Any, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        request = _current_request()
        if request is None:
            return submit(pool, function, *args, **kwargs)

        def work_for_request() -> Any:
            thread = threading.current_thread()
            request.workers.add(thread)
            try:
                return function(*args, **kwargs)
            finally:
                request.workers.remove(thread)

        return submit(pool, work_for_request)

    setattr(ThreadPoolExecutor, "submit", submit_for_request)  # noqa: B010
