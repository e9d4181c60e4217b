"""How many whole servers this machine holds, and which GPUs each of them gets."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from route_parity.core.errors import ParityError
from route_parity.engines.sglang.whole.gpus import Gpu
from route_parity.system import machine

_GB = 10**9
# For each rank of a tiny model. On the CPU it takes 2 GB of RAM; CUDA's libraries take more. On a GPU it takes 1 GB.
_RAM_ON_CPU = 2.5 * _GB
_RAM_WITH_CUDA = 5 * _GB
_GPU_MEMORY = 1.5 * _GB
# SGLang shrinks its cache, or fails, if too little of what was free when it started is still free once it has loaded.
_GPU_SHARE = 0.9
# One process judges what all of them answer.
_MOST_SERVERS = 32

Group = tuple[Gpu, ...]
"""The GPUs of one server."""


def _free_bytes(group: Group) -> int | None:
    return min((gpu.free_bytes for gpu in group if gpu.free_bytes is not None), default=None)


class Capacity:
    def __init__(self, gpus: Sequence[Gpu]) -> None:
        """Without `gpus`, servers run on the CPU."""
        self._gpus = gpus
        self._running: Counter[Gpu] = Counter()
        self._lock = threading.Lock()

    def check(self, ranks: int) -> None:
        if 0 < len(self._gpus) < ranks:
            raise ParityError(
                f"--tp and the server's flags ask for {ranks} GPUs, and this run may use {len(self._gpus)}"
            )

    def servers(self, ranks: int, *, tiny: bool) -> int:
        on_gpus = sum(self._places(ranks, tiny).values()) if self._gpus else _MOST_SERVERS
        if not tiny:
            return on_gpus if self._gpus else 1
        in_ram = int(machine.available_memory() / (_RAM_WITH_CUDA if self._gpus else _RAM_ON_CPU))
        return max(1, min(on_gpus, in_ram // ranks, machine.cores() // ranks, _MOST_SERVERS))

    def _places(self, ranks: int, tiny: bool) -> dict[Group, int]:
        """How many servers each group holds. If none has room, the emptiest is tried."""
        self.check(ranks)
        groups = [tuple(self._gpus[at : at + ranks]) for at in range(0, len(self._gpus) - ranks + 1, ranks)]
        groups.sort(key=lambda group: -(_free_bytes(group) or 0))
        most = _free_bytes(groups[0]) or 0
        places = {}
        for group in groups:
            free = _free_bytes(group)
            if free is None:
                places[group] = 1
            elif tiny:
                places[group] = int(free * _GPU_SHARE / _GPU_MEMORY)
            # A full-size model's needs are not known, so it keeps off GPUs that are smaller or in use.
            elif free >= most * _GPU_SHARE:
                places[group] = 1
        return {group: count for group, count in places.items() if count} or {groups[0]: 1}

    @contextmanager
    def gpus_for(self, ranks: int, *, tiny: bool) -> Iterator[tuple[str, ...]]:
        """The names of the least loaded group. It never waits: a slot that needs two servers would wait for itself."""
        if not self._gpus:
            yield ()
            return
        places = self._places(ranks, tiny)

        def load(group: Group) -> tuple[bool, int]:
            running = max(self._running[gpu] for gpu in group)
            return running >= places[group], running

        with self._lock:
            group = min(places, key=load)
            self._running.update(group)
        try:
            yield tuple(gpu.name for gpu in group)
        finally:
            with self._lock:
                self._running.subtract(group)
