"""A corpus on its way to the library: files, a table, or sentences that Python holds."""

import os
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _sentences
from ._library import FilePath, encode_path, ffi, lib, pointer_to
from ._words import Key, join, names_of, plain

Sentences = Iterable[Iterable[Key]]


class Text:
    """It can be read again, even if it came from a generator."""

    def __init__(self, paths: Sequence[FilePath] = (), sentences: Sentences = ()) -> None:
        self.paths = [encode_path(path) for path in paths]
        for path in paths:
            os.stat(path)
        self.options: dict[str, Any] = {}  # that reading it needs
        keys, ids = _sentences.number(sentences)
        self.keys: list[Key] = keys if set(map(type, keys)) <= {str} else list(map(plain, keys))
        self.ids = np.frombuffer(ids, np.uint32)
        self.sentence_count = int(np.count_nonzero(self.ids == lib.W2V_END_OF_LINE))
        self._names = self.keys
        self.table: Any = None  # with __arrow_c_stream__, in place of the above
        self.weights: NDArray[np.float64] | None = None  # of sentences that are edges

    def source(self, taken: Container[Key] | None = None) -> Any:
        """A w2v_source, which is valid until the next call. `taken` are a model's keys."""
        if self.table is not None:
            self._memory: Any = self.table.__arrow_c_stream__()
            stream = ffi.cast("struct ArrowArrayStream *", _sentences.stream_in(self._memory))
            return ffi.new("w2v_source *", {"table": stream})
        if self.paths:
            self._memory = [ffi.new("char[]", path) for path in self.paths]
            self._pointers = ffi.new("char *[]", self._memory)
            return ffi.new("w2v_source *", [self._pointers, len(self.paths)])
        self._names = names_of(self.keys, taken)
        letters = np.frombuffer(join(self._names), np.uint8)
        starts = np.append(0, np.flatnonzero(letters == 0) + 1) + letters.ctypes.data
        self._memory = letters, starts
        words, ids = pointer_to(starts, "char *"), pointer_to(self.ids, "uint32_t")
        self._pointers = ffi.new("w2v_tokens *", [words, len(self.keys), ids, len(self.ids)])
        weights = ffi.NULL if self.weights is None else pointer_to(self.weights, "double")
        return ffi.new("w2v_source *", {"tokens": self._pointers, "weights": weights})

    def rows(self, key_to_index: Mapping[Key, int]) -> NDArray[np.uint32]:
        """The sentences as a model's rows, with line ends, and without the words that it lacks."""
        known = np.array([*(key_to_index.get(key, -1) for key in self.keys), lib.W2V_END_OF_LINE])
        rows = known.take(self.ids, mode="clip")
        return rows[rows >= 0].astype(np.uint32)

    def keys_named(self, names: list[str]) -> list[Key]:
        if self._names is self.keys:
            return names
        keys = dict(zip(self._names, self.keys, strict=True))
        return [keys.get(name, name) for name in names]
