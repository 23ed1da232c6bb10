"""Python's keys as the library's words. A key that is no str goes by its repr, such as "7"."""

import ast
from collections.abc import Container, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import encode, ffi, pointer_to

Key = Any  # whatever a dict takes as one


def plain(key: Key) -> Key:
    return key.item() if isinstance(key, np.generic) else key


def are_text(keys: Sequence[Key]) -> bool:
    return all(issubclass(kind, str) for kind in set(map(type, keys)))


def names_of(keys: list[Key], taken: Container[Key] | None = None) -> list[str]:
    """Spaces at the end keep the key 7 apart from a key "7" among `taken`, or else among `keys`."""
    if are_text(keys):
        return keys
    texts = {key for key in keys if isinstance(key, str)} if taken is None else taken

    def name_of(key: Key) -> str:
        name = repr(plain(key))
        while name in texts:
            name += " "
        return name

    return [key if isinstance(key, str) else name_of(key) for key in keys]


def key_named(name: str) -> Key:
    return int(name) if name.isdecimal() else ast.literal_eval(name.strip())


def join(names: Sequence[str]) -> bytes:
    """Each with a NUL after it."""
    joined = "\0".join([*names, ""]).encode(errors="surrogateescape")
    if joined.count(0) != len(names):
        for name in names:
            encode(name)
    return joined


class Words:
    """Holds the memory of a w2v_words."""

    def __init__(self, names: Sequence[str], counts: Any = None) -> None:
        joined = join(names)
        self._text = ffi.from_buffer(joined)
        self._counts = np.zeros(len(names), np.uint64)
        self._counts[:] = 0 if counts is None else counts
        self.struct = (len(names), self._text, len(joined), pointer_to(self._counts, "uint64_t"))


def read_words(
    words: Any, encoding: str = "utf-8", errors: str = "surrogateescape"
) -> tuple[list[Key], NDArray[np.int64]]:
    """Copy the words and counts of a w2v_words."""
    if not words.count:
        return [], np.zeros(0, np.int64)
    names = str(ffi.buffer(words.words, words.words_bytes), encoding, errors).split("\0")
    return names[:-1], np.frombuffer(ffi.buffer(words.counts, 8 * words.count), np.int64).copy()
