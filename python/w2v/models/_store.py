"""The part of KeyedVectors that holds keys, vectors and attributes."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .._content import INPUT, Content
from .._library import Floats, Handle, encode, lib, take_text
from .._words import Key

REAL = np.float32
_SINGLE_KEYS = (str, int, np.integer)


class Store:
    """Its attributes are plain data, which may be changed or replaced. Nothing is derived from the
    vectors and kept, so every query sees them as they are."""

    def __init__(self, vector_size: int, count: int = 0, dtype: DTypeLike = REAL) -> None:
        self.vector_size = vector_size
        self.index_to_key: list[Key] = [None] * count
        self.next_index = 0
        self.vectors: Floats = np.zeros((count, vector_size), dtype)
        self.vectors_lockf: Floats = np.ones(1, REAL)
        self.expandos: dict[str, NDArray[Any]] = {}
        self.device = "auto"
        self._record: dict[str, Any] = {}
        if count:
            self.key_to_index = {}

    @cached_property
    def key_to_index(self) -> dict[Key, int]:
        return dict(zip(self.index_to_key, range(len(self)), strict=True))

    def _set_keys(self, keys: list[Key]) -> None:
        self.index_to_key = keys
        vars(self).pop("key_to_index", None)

    def _forget(self) -> None:
        """A new vocabulary is about to take the place of this one."""
        self.expandos = {}

    # ---- To and from the library ----

    def _tables(self) -> dict[int, Floats]:
        return {INPUT: self.vectors}

    def _content(self) -> Content:
        if len(self.vectors) != len(self):
            raise ValueError(f"there are {len(self)} keys, and {len(self.vectors)} vectors")
        counts = self.expandos.get("count", np.zeros(len(self), np.int64))
        return Content(self.index_to_key, counts, self._tables(), dict(self._record))

    def _take(self, content: Content) -> None:
        """Show the content's tables, for the keys that are here already."""
        self.vectors = content.tables[INPUT]
        self.vector_size = self.vectors.shape[1]
        self._record = content.record

    @cached_property
    def _speller(self) -> Handle:
        """A model with none of the words, which folds them as their corpus was folded."""
        return Content(
            [""], np.zeros(1, np.int64), {INPUT: np.zeros((1, 1), REAL)}, self._record
        ).assemble()

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if name not in ("_speller", "_unpickled")
        }

    # ---- Looking up ----

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def __iter__(self) -> Iterator[Floats]:
        return iter(self.vectors)

    def __contains__(self, key: object) -> bool:
        return self.has_index_for(key)

    def _folded(self, key: Key) -> Key:
        if self._record.get("tokenize", "space") == "space" or not isinstance(key, str):
            return key
        return take_text(lib.w2v_model_fold, self._speller, encode(key))

    def get_index(self, key: Key, default: int | None = None) -> int:
        """An integer that is no key stands for that row."""
        row = self.key_to_index.get(key)
        if row is None:
            is_row = isinstance(key, int | np.integer) and 0 <= key < len(self)
            row = int(key) if is_row else self.key_to_index.get(self._folded(key), default)
        if row is None:
            raise KeyError(f"Key {key!r} not present")
        return row

    def has_index_for(self, key: Key) -> bool:
        return self.get_index(key, -1) >= 0

    def _unseen_vector(self, key: Key) -> Floats:
        raise KeyError(f"Key {key!r} not present")

    def get_vector(self, key: Key, norm: bool = False) -> Floats:
        """It is read-only, so that `+=` on it cannot change the model unawares."""
        row = self.key_to_index.get(key)
        if row is None:
            row = self.get_index(key, -1)
        vector: Floats = self.vectors[row] if row >= 0 else self._unseen_vector(key)
        if norm:
            vector = unit(vector)
        vector.setflags(False)  # type: ignore[call-arg]  # a keyword would take a third longer
        return vector

    def __getitem__(self, keys: Key | Iterable[Key]) -> Floats:
        if isinstance(keys, _SINGLE_KEYS) or (type(keys) is tuple and keys in self.key_to_index):
            return self.get_vector(keys)
        return np.array([self.get_vector(key) for key in keys]).reshape(-1, self.vectors.shape[1])

    def get_mean_vector(
        self,
        keys: Sequence[Key],
        weights: ArrayLike | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Floats:
        """Vectors may stand among the keys, and are taken as they are."""
        if len(keys) == 0:
            raise ValueError("a mean needs a key")
        shares = [1.0] * len(keys) if weights is None else np.asarray(weights, float).tolist()
        if len(shares) != len(keys):
            raise ValueError(f"there are {len(keys)} keys, and {len(shares)} weights")
        total, mean = 0.0, np.zeros(self.vectors.shape[1], self.vectors.dtype)
        for key, share in zip(keys, shares, strict=True):
            is_vector = isinstance(key, np.ndarray)
            if is_vector or not ignore_missing or key in self:
                mean += share * (key if is_vector else self.get_vector(key, pre_normalize))
                total += abs(share)
        return unit(mean) if post_normalize else mean / (total or 1)

    # ---- Lengths ----

    @property
    def norms(self) -> Floats:
        return np.asarray(np.linalg.norm(self.vectors, axis=1))

    @norms.setter
    def norms(self, lengths: None) -> None:
        if lengths is not None:
            raise AttributeError("norms follow from the vectors, and cannot be set")

    def fill_norms(self, force: bool = False) -> None:
        """There is nothing to fill, as `norms` are never stale."""

    def get_normed_vectors(self) -> Floats:
        return unit(self.vectors)

    def unit_normalize_all(self) -> None:
        self.vectors[:] = self.get_normed_vectors()

    def init_sims(self, replace: bool = False) -> None:
        if replace:
            self.unit_normalize_all()

    # ---- Attributes of keys ----

    def allocate_vecattrs(
        self, attrs: Sequence[str] | None = None, types: Sequence[Any] | None = None
    ) -> None:
        """Give each attribute a value for every key."""
        if attrs is None or types is None:
            attrs, types = list(self.expandos), [values.dtype for values in self.expandos.values()]
        for name, kind in zip(attrs, types, strict=True):
            if name not in self.expandos:
                holds_text = np.dtype(kind).kind in "US"
                self.expandos[name] = np.zeros(0, object if holds_text else kind)
            self.expandos[name] = resized(self.expandos[name], len(self))

    def get_vecattr(self, key: Key, attr: str) -> Any:
        return self.expandos[attr][self.get_index(key)]

    def set_vecattr(self, key: Key, attr: str, val: Any) -> None:
        self.allocate_vecattrs([attr], [type(val)])
        values = self.expandos[attr]
        if values.dtype.kind in "iub" and isinstance(val, float) and not val.is_integer():
            self.expandos[attr] = values.astype(float)
        elif not values.flags.writeable:
            self.expandos[attr] = values.copy()
        self.expandos[attr][self.get_index(key)] = val

    # ---- Adding and ordering keys ----

    def add_vector(self, key: Key, vector: ArrayLike) -> int:
        """Take the next row that `count` has left free, or else append one."""
        row = self.next_index
        if key in self.key_to_index or row >= len(self) or self.index_to_key[row] is not None:
            self.add_vectors([key], [vector])
            return self.key_to_index[key]
        self.vectors[row] = vector
        self.index_to_key[row] = key
        self.key_to_index[key] = row
        self.next_index += 1
        return row

    def add_vectors(
        self,
        keys: Key | Iterable[Key],
        weights: Any,
        extras: dict[str, ArrayLike] | None = None,
        replace: bool = False,
    ) -> None:
        """Keys that are here already keep their vectors, unless `replace` is set."""
        keys = [keys] if isinstance(keys, _SINGLE_KEYS) else list(keys)
        vectors = np.asarray(weights, self.vectors.dtype)
        if vectors.size and vectors.shape[-1] != self.vectors.shape[1]:
            raise ValueError(
                f"vectors need {self.vectors.shape[1]} values, not {vectors.shape[-1]}"
            )
        vectors = vectors.reshape(len(keys), self.vectors.shape[1])
        index, old_size = self.key_to_index, len(self)
        added = [key for key in dict.fromkeys(keys) if key not in index]
        index.update(zip(added, range(old_size, old_size + len(added)), strict=True))
        self.index_to_key.extend(added)
        self.vectors = resized(self.vectors, len(self))
        self.allocate_vecattrs()
        rows = np.array([index[key] for key in keys], np.intp)
        taken = replace | (rows >= old_size)
        self.vectors[rows[taken]] = vectors[taken]
        for name, values in (extras or {}).items():
            self.allocate_vecattrs([name], [np.asarray(values).dtype])
            self.expandos[name] = self.expandos[name].copy()
            self.expandos[name][rows[taken]] = np.asarray(values)[taken]

    def __setitem__(self, keys: Key | Iterable[Key], weights: ArrayLike) -> None:
        self.add_vectors(keys, weights, replace=True)

    def resize_vectors(self, seed: int = 0) -> None:
        """Give small random vectors to keys that have been appended to `index_to_key`."""
        old_size, self.vectors = len(self.vectors), resized(self.vectors, len(self))
        new = self.vectors[old_size:]
        new[:] = np.random.default_rng(seed).uniform(-1, 1, new.shape) / self.vector_size
        self.allocate_vecattrs()

    def _reorder(self, order: NDArray[np.intp]) -> None:
        self._set_keys([self.index_to_key[row] for row in order])
        self.vectors = self.vectors[order]
        self.expandos = {name: values[order] for name, values in self.expandos.items()}
        if len(self.vectors_lockf) > 1:
            self.vectors_lockf = np.resize(self.vectors_lockf, len(order))[order]

    def sort_by_descending_frequency(self) -> None:
        if len(self):
            self._reorder(np.argsort(-self.expandos["count"], kind="stable"))


def unit(vectors: Floats) -> Floats:
    """A zero vector stays as it is."""
    if vectors.ndim == 1:
        return vectors / (float(vectors @ vectors) ** 0.5 or 1)
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


def resized(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """Cut, or filled up with zeros. An array that has so many rows is returned itself."""
    if len(array) == rows:
        return array
    result = np.zeros((rows, *array.shape[1:]), array.dtype)
    result[: len(array)] = array[:rows]
    return result
