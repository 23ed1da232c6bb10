"""The part of KeyedVectors that answers queries."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._library import Floats, as_rows, check, ffi, lib, pointer_to
from .._words import Key
from ._store import REAL, Store, unit

Matches = list[tuple[Key, float]]
MATCH = np.dtype([("row", np.int64), ("score", REAL)], align=True)


class Matrix:
    """Holds the memory of a w2v_matrix."""

    def __init__(self, vectors: ArrayLike, device: str = "auto") -> None:
        self.rows = as_rows(vectors)
        self._device = ffi.new("char[]", device.encode())
        size, dim = self.rows.shape
        fields = [
            pointer_to(self.rows, "float"),
            size,
            self.rows.strides[0] // 4,
            dim,
            self._device,
        ]
        self.struct = ffi.new("w2v_matrix *", fields)

    def _queries(self, vectors: ArrayLike) -> Floats:
        queries: Floats = np.ascontiguousarray(vectors, REAL)
        if queries.shape[-1] != self.rows.shape[1]:
            raise ValueError(f"a query needs {self.rows.shape[1]} values, not {queries.shape[-1]}")
        return queries.reshape(-1, queries.shape[-1])

    def nearest(self, vectors: ArrayLike, k: int) -> NDArray[Any]:
        """The fields `row` and `score` of `k` matches for each query. A row of -1 is none."""
        queries = self._queries(vectors)
        matches = np.empty((len(queries), k), MATCH)
        start, out = ffi.from_buffer("float[]", queries), pointer_to(matches, "w2v_match")
        check(lib.w2v_matrix_nearest(self.struct, start, len(queries), k, out))
        return matches

    def cosines(self, vector: ArrayLike) -> Floats:
        (query,), cosines = self._queries(vector), np.empty(len(self.rows), REAL)
        start, out = ffi.from_buffer("float[]", query), pointer_to(cosines, "float")
        check(lib.w2v_matrix_cosines(self.struct, start, out))
        return cosines


def _cosine(a: Floats, b: Floats) -> float:
    first = ffi.from_buffer("float[]", np.ascontiguousarray(a, REAL))
    second = ffi.from_buffer("float[]", np.ascontiguousarray(b, REAL))
    cosine: float = lib.w2v_vector_cosine(first, second, len(a))
    return cosine


def _listed(terms: Any) -> list[Any]:
    is_vector = isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind == "f"
    if is_vector or isinstance(terms, str | int | np.integer):
        return [terms]
    return [] if terms is None else list(terms)


class Queries(Store):
    # ---- Pairs ----

    def similarity(self, w1: Key, w2: Key) -> float:
        return _cosine(self.get_vector(w1), self.get_vector(w2))

    def distance(self, w1: Key, w2: Key) -> float:
        return 1 - self.similarity(w1, w2)

    def similarities(self, a: Iterable[Key], b: Iterable[Key]) -> Floats:
        """The cosine of each key of `a` with that of `b` in the same place."""
        first, second = self._rows(a), self._rows(b)
        if len(first) != len(second):
            raise ValueError(
                f"there are {len(first)} keys on one side, and {len(second)} on the other"
            )
        matrix, cosines = Matrix(self.vectors), np.empty(len(first), REAL)
        rows = pointer_to(first, "size_t"), pointer_to(second, "size_t")
        lib.w2v_matrix_similarities(matrix.struct, *rows, len(first), pointer_to(cosines, "float"))
        return cosines

    def _rows(self, keys: Iterable[Key]) -> NDArray[np.int64]:
        listed = keys.tolist() if isinstance(keys, np.ndarray) else list(keys)
        try:
            rows = np.fromiter(map(self.key_to_index.__getitem__, listed), np.int64, len(listed))
        except KeyError:
            rows = np.fromiter(map(self.get_index, listed), np.int64, len(listed))
        if len(rows) and not 0 <= rows.min() <= rows.max() < len(self.vectors):
            raise ValueError("key_to_index names a row that `vectors` lacks")
        return rows

    def n_similarity(self, ws1: Sequence[Key], ws2: Sequence[Key]) -> float:
        if len(ws1) == 0 or len(ws2) == 0:
            raise ZeroDivisionError("neither list of keys may be empty")
        return _cosine(*(self.get_mean_vector(keys, pre_normalize=False) for keys in (ws1, ws2)))

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        total = sum(score for _, score in self.similar_by_word(wa, topn))
        return self.similarity(wa, wb) / float(total)

    # ---- One against many ----

    @staticmethod
    def cosine_similarities(vector_1: ArrayLike, vectors_all: ArrayLike) -> Floats:
        return Matrix(vectors_all).cosines(vector_1)

    def distances(self, word_or_vector: Any, other_words: Iterable[Key] = ()) -> Floats:
        is_vector = isinstance(word_or_vector, np.ndarray | list)
        vector = word_or_vector if is_vector else self.get_vector(word_or_vector)
        others = list(other_words)
        return 1 - Matrix(self[others] if others else self.vectors).cosines(vector)

    def closer_than(self, key1: Key, key2: Key) -> list[Key]:
        distances, own = self.distances(key1), self.get_index(key1)
        rows = np.flatnonzero(distances < distances[self.get_index(key2)])
        return [self.index_to_key[row] for row in rows if row != own]

    words_closer_than = closer_than

    def rank(self, key1: Key, key2: Key) -> int:
        return len(self.closer_than(key1, key2)) + 1

    def most_similar_to_given(self, key1: Key, keys_list: Sequence[Key]) -> Key:
        return keys_list[int(np.argmin(self.distances(key1, keys_list)))]

    def rank_by_centrality(
        self, words: Iterable[Key], use_norm: bool = True
    ) -> list[tuple[float, Key]]:
        """Unknown words are left out."""
        known = [word for word in words if word in self]
        if not known:
            raise ValueError("none of the words is known")
        vectors = unit(self[known]) if use_norm else self[known]
        scores = (vectors @ unit(vectors.mean(axis=0))).tolist()
        return sorted(zip(scores, known, strict=True), key=lambda pair: -pair[0])

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        return self.rank_by_centrality(words)[-1][1]

    # ---- Neighbours ----

    def nearest(self, queries: Any, topn: int = 10) -> tuple[NDArray[np.int64], Floats]:
        """The rows and cosines of each query's neighbours, much faster than one at a time.

        `queries` are keys, which do not match themselves, or a matrix of vectors. Where there are
        too few neighbours, the row is -1.
        """
        matrix = Matrix(self.vectors, self.device)
        if isinstance(queries, np.ndarray) and queries.dtype.kind == "f":
            matches = matrix.nearest(queries, topn)
        else:
            keys = _listed(queries)
            own = np.array([self.get_index(key, -2) for key in keys], np.int64)
            matches = matrix.nearest(self[keys], topn + 1)
            own_last = np.argsort(matches["row"] == own[:, None], axis=1, kind="stable")
            matches = np.take_along_axis(matches, own_last[:, :topn], axis=1)
        return matches["row"].copy(), matches["score"].copy()

    def _best(self, matches: Iterable[tuple[int, float]], terms: list[Any], topn: int) -> Matches:
        own = {self.get_index(term, -1) for term in terms if not isinstance(term, np.ndarray)}
        keys = self.index_to_key
        return [(keys[row], score) for row, score in matches if row >= 0 and row not in own][:topn]

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
    ) -> Any:
        """A term is a key, a vector, or either with a weight. `topn=None` gives every cosine."""
        terms, weights = [], []
        for sign, side in ((1, positive), (-1, negative)):
            for term in _listed(side):
                is_pair = isinstance(term, tuple | list) and len(term) == 2
                is_pair = is_pair and (isinstance(term[0], np.ndarray) or tuple(term) not in self)
                terms.append(term[0] if is_pair else term)
                weights.append(term[1] if is_pair else sign)
        mean = self.get_mean_vector(terms, weights, post_normalize=True, ignore_missing=False)
        if indexer is not None and topn is not None:
            return indexer.most_similar(mean, topn)
        start, end = (0, restrict_vocab) if restrict_vocab else (clip_start, clip_end or None)
        matrix = Matrix(self.vectors[start:end], self.device)
        if topn is None:
            return matrix.cosines(mean)
        if not mean.any():
            raise ValueError("the query is a zero vector, and so has no cosine")
        wanted = max(int(topn), 0)
        (matches,) = matrix.nearest(mean, min(wanted + len(terms), len(matrix.rows))).tolist()
        return self._best(
            ((row + start, score) for row, score in matches if row >= 0), terms, wanted
        )

    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Any:
        """Levy and Goldberg's 3CosMul."""
        sides = _listed(positive), _listed(negative)
        if not sides[0]:
            raise ValueError("a product needs a positive key")
        matrix = Matrix(self.vectors[: restrict_vocab or None])
        products = np.ones((2, len(matrix.rows)), REAL)
        for product, terms in zip(products, sides, strict=True):
            for term in terms:
                vector = term if isinstance(term, np.ndarray) else self.get_vector(term, norm=True)
                product *= (1 + matrix.cosines(vector)) / 2
        scores = products[0] / (products[1] + 1e-6)
        if topn is None:
            return scores
        terms, wanted = sides[0] + sides[1], max(int(topn), 0)
        last = min(wanted + len(terms), len(scores)) - 1
        rows = np.sort(np.argpartition(-scores, last)[: last + 1])
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        return self._best(zip(rows.tolist(), scores[rows].tolist(), strict=True), terms, wanted)

    def similar_by_key(
        self, key: Any, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(
        self, word: Any, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(
        self, vector: ArrayLike, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        return self.similar_by_key(np.asarray(vector), topn, restrict_vocab)

    # ---- Documents ----

    def wmdistance(
        self, document1: Iterable[Key], document2: Iterable[Key], norm: bool = True
    ) -> float:
        """The word mover's distance, by the package POT. Unknown words are left out."""
        from ot import emd2

        bags = [Counter(w for w in document if w in self) for document in (document1, document2)]
        if not all(bags):
            return float("inf")
        first, second = ((unit(self[bag]) if norm else self[bag]).astype(float) for bag in bags)
        costs = np.array([np.linalg.norm(second - vector, axis=1) for vector in first])
        return float(emd2(*(np.array(list(bag.values())) / bag.total() for bag in bags), costs))
