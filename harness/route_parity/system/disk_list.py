"""An ordered collection that lives on disk, so that memory does not grow with the size of a run."""

import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from threading import Lock
from typing import Generic, TypeVar

import msgspec

T = TypeVar("T")
_PAGE = 64


class DiskList(Generic[T]):
    """Items come back sorted by the position that they were put at. Safe to share between threads."""

    def __init__(self, kind: type[T]) -> None:
        self._decoder = msgspec.json.Decoder(kind)
        self._lock = Lock()
        # An empty name makes a private file that SQLite removes itself, even after a crash.
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute("CREATE TABLE items (position INTEGER PRIMARY KEY, item BLOB)")
        weakref.finalize(self, self._db.close)

    @classmethod
    def of(cls, kind: type[T], items: Iterable[T]) -> "DiskList[T]":
        shelf = cls(kind)
        for position, item in enumerate(items):
            shelf.put(position, item)
        return shelf

    def put(self, position: int, item: T) -> None:
        with self._lock:
            self._db.execute("REPLACE INTO items VALUES (?, ?)", (position, msgspec.json.encode(item)))

    def __getitem__(self, position: int) -> T:
        with self._lock:
            row = self._db.execute("SELECT item FROM items WHERE position = ?", (position,)).fetchone()
        return self._decoder.decode(row[0])

    def __len__(self) -> int:
        with self._lock:
            return int(self._db.execute("SELECT count(*) FROM items").fetchone()[0])

    def __iter__(self) -> Iterator[T]:
        query = "SELECT position, item FROM items WHERE position > ? ORDER BY position LIMIT ?"
        last = -1
        while True:
            with self._lock:
                rows = self._db.execute(query, (last, _PAGE)).fetchall()
            if not rows:
                return
            last = rows[-1][0]
            yield from (self._decoder.decode(item) for _, item in rows)

    def __contains__(self, item: object) -> bool:
        return any(item == held for held in self)
