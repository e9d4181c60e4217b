"""A list that lives on disk, so that memory does not grow with the size of a run."""

import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from threading import Lock
from typing import Generic, TypeVar

import msgspec

T = TypeVar("T")
_PAGE = 64


class DiskList(Generic[T]):
    """Items come back section by section, each in the order of appending. Safe to share between threads."""

    def __init__(self, kind: type[T]) -> None:
        self._decoder = msgspec.json.Decoder(kind)
        self._lock = Lock()
        self._length = 0
        # An empty name makes a private file that SQLite removes itself, even after a crash.
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute("CREATE TABLE items (number INTEGER PRIMARY KEY, section INTEGER, item BLOB)")
        self._db.execute("CREATE INDEX by_section ON items (section)")
        self._sections: set[int] = set()
        weakref.finalize(self, self._db.close)

    @classmethod
    def of(cls, kind: type[T], items: Iterable[T]) -> "DiskList[T]":
        made = cls(kind)
        for item in items:
            made.append(item)
        return made

    def append(self, item: T, section: int = 0) -> None:
        with self._lock:
            self._db.execute("INSERT INTO items VALUES (?, ?, ?)", (self._length, section, msgspec.json.encode(item)))
            self._length += 1
            self._sections.add(section)

    def __getitem__(self, number: int) -> T:
        """By the order of appending, whatever the section."""
        with self._lock:
            row = self._db.execute("SELECT item FROM items WHERE number = ?", (number,)).fetchone()
        return self._decoder.decode(row[0])

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[T]:
        for section in sorted(self._sections):
            yield from self._items_of(section)

    def _items_of(self, section: int) -> Iterator[T]:
        query = "SELECT number, item FROM items WHERE section = ? AND number > ? ORDER BY number LIMIT ?"
        last = -1
        while True:
            with self._lock:
                rows = self._db.execute(query, (section, last, _PAGE)).fetchall()
            if not rows:
                return
            last = rows[-1][0]
            yield from (self._decoder.decode(item) for _, item in rows)

    def __contains__(self, item: object) -> bool:
        return any(item == held for held in self)
