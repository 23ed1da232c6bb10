"""Words and their vectors."""

import ctypes
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_float, c_int, c_size_t
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._library import (
    Arrays,
    Evaluation,
    FilePath,
    Handle,
    Match,
    Query,
    call,
    check,
    encode,
    encode_all,
    encode_path,
)

Vector = NDArray[np.float32]
Terms = str | Vector | Iterable[str | Vector] | None


class Correlation(NamedTuple):
    statistic: float
    pvalue: float


def load_model(path: FilePath, limit: int | None = None) -> Handle:
    os.stat(path)
    model = Handle("model")
    check(
        "model_load_first", encode_path(path), c_size_t(-1 if limit is None else limit), model.out
    )
    return model


def _from_bytes(content: bytes) -> "KeyedVectors":
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(content)
        return KeyedVectors.load(file.name)


def _listed(terms: Terms) -> list[Any]:
    if isinstance(terms, str) or (
        isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind != "U"
    ):
        return [terms]
    return [] if terms is None else list(terms)


class KeyedVectors:
    """As gensim's, but read-only. It comes from a Word2Vec model or from a file."""

    def __init__(self, model: Handle) -> None:
        if not isinstance(model, Handle):
            raise TypeError("KeyedVectors come from Word2Vec, load or load_word2vec_format")
        self._model = model
        self.vector_size: int = call("model_dim", c_int, model)

    # ---- Files ----

    @classmethod
    def load(cls, fname: FilePath) -> "KeyedVectors":
        """Read any file that the w2v command reads, fastText's models among them."""
        return cls(load_model(fname))

    @classmethod
    def load_word2vec_format(
        cls,
        fname: FilePath,
        *,
        binary: bool = False,
        limit: int | None = None,
        no_header: bool = False,
    ) -> "KeyedVectors":
        """The content tells the format, so a wrong `binary` or `no_header` does no harm."""
        return cls(load_model(fname, limit))

    def save(self, fname: FilePath) -> None:
        self._save(fname, b"safetensors")

    def save_word2vec_format(self, fname: FilePath, *, binary: bool = False) -> None:
        self._save(fname, b"binary" if binary else b"text")

    def _save(self, fname: FilePath, kind: bytes) -> None:
        if kind != b"safetensors" and Path(fname).suffix in (".gz", ".bz2"):
            raise ValueError(f"w2v does not write compressed files, such as {fname}")
        check("model_save_format", self._model, encode_path(fname), kind)

    def __reduce__(self) -> tuple[Any, ...]:
        with tempfile.TemporaryDirectory() as folder:
            self.save(Path(folder, "model"))
            return _from_bytes, (Path(folder, "model").read_bytes(),)

    # ---- Words and vectors ----

    @cached_property
    def _arrays(self) -> Any:
        return call("model_arrays", Arrays, self._model)

    @cached_property
    def index_to_key(self) -> list[str]:
        words = ctypes.string_at(self._arrays.words, self._arrays.words_bytes - 1)
        return words.decode(errors="surrogateescape").split("\0")

    @cached_property
    def key_to_index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.index_to_key)}

    @cached_property
    def vectors(self) -> Vector:
        """A view of the library's memory, which it keeps alive."""
        stride = self._arrays.stride
        memory: Any = (c_float * (len(self) * stride)).from_address(self._arrays.vectors)
        memory.model = self._model
        view = np.frombuffer(memory, np.float32).reshape(-1, stride)[:, : self.vector_size]
        view.flags.writeable = False
        return view

    def __len__(self) -> int:
        return int(call("model_size", c_size_t, self._model))

    def __contains__(self, key: object) -> bool:
        return key in self.key_to_index or (isinstance(key, str) and self._arrays.has_subwords)

    def __getitem__(self, keys: str | int | Iterable[str | int]) -> Vector:
        if isinstance(keys, str | int | np.integer):
            return self.get_vector(keys)
        return np.vstack([self.get_vector(key) for key in keys])

    def __iter__(self) -> Iterator[Vector]:
        return iter(self.vectors)

    def get_index(self, key: str) -> int:
        row = c_size_t()
        check("model_find", self._model, encode(key), byref(row), bad_data=KeyError)
        return row.value

    def get_vector(self, key: str | int | np.integer[Any], norm: bool = False) -> Vector:
        vector: Vector
        if not isinstance(key, str):
            vector = self.vectors[key]
        elif key in self.key_to_index:
            vector = self.vectors[self.key_to_index[key]]
        elif key not in self:
            raise KeyError(f"{key!r} is not in the vocabulary")
        else:
            vector = np.empty(self.vector_size, np.float32)
            check("model_embed", self._model, encode(key), vector.ctypes, bad_data=KeyError)
        return vector / np.linalg.norm(vector) if norm else vector

    def get_vecattr(self, key: str, attr: str) -> int:
        if attr != "count":
            raise KeyError(f"words have a count, and no {attr!r}")
        return int(self._arrays.counts[self.get_index(key)])

    # ---- Queries ----

    def similarity(self, w1: str, w2: str) -> float:
        cosine = c_float()
        check("similarity", self._model, encode(w1), encode(w2), byref(cosine), bad_data=KeyError)
        return cosine.value

    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int = 10,
        *,
        restrict_vocab: int | None = None,
    ) -> list[tuple[str, float]]:
        return self._nearest(positive, negative, topn, 0, restrict_vocab)

    def most_similar_cosmul(
        self, positive: Terms = None, negative: Terms = None, topn: int = 10
    ) -> list[tuple[str, float]]:
        return self._nearest(positive, negative, topn, 1, None)

    def similar_by_word(
        self, word: str | Vector, topn: int = 10, restrict_vocab: int | None = None
    ) -> list[tuple[str, float]]:
        return self.most_similar([word], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_vector(
        self, vector: Vector, topn: int = 10, restrict_vocab: int | None = None
    ) -> list[tuple[str, float]]:
        return self.similar_by_word(vector, topn, restrict_vocab)

    def _nearest(
        self, positive: Terms, negative: Terms, topn: int, method: int, restrict: int | None
    ) -> list[tuple[str, float]]:
        if topn is None:
            raise ValueError("topn=None is not supported; multiply by `vectors` for every score")
        words: list[list[str]] = [[], []]
        vector = None
        for side, terms in enumerate((positive, negative)):
            for term in _listed(terms):
                if not isinstance(term, np.ndarray):
                    words[side].append(term)
                    continue
                vector = np.zeros(self.vector_size, np.float32) if vector is None else vector
                vector += (-1 if side else 1) * term.reshape(self.vector_size)
        plus, minus = map(encode_all, words)
        address = None if vector is None else vector.ctypes.data
        query = Query(plus, len(plus), minus, len(minus), address, method, restrict or 0)
        matches, found = (Match * max(0, min(topn, len(self))))(), c_size_t()
        check(
            "nearest",
            self._model,
            byref(query),
            c_size_t(len(matches)),
            matches,
            byref(found),
            bad_data=KeyError,
        )
        return [(self._word(match.row), match.score) for match in matches[: found.value]]

    def _word(self, row: int) -> str:
        word: bytes = call("model_word", c_char_p, self._model, c_size_t(row))
        return word.decode(errors="surrogateescape")

    def doesnt_match(self, words: Iterable[str]) -> str:
        known = encode_all(list(words))
        odd = c_size_t()
        check("odd_word_out", self._model, known, c_size_t(len(known)), byref(odd))
        return str(known[odd.value].decode(errors="surrogateescape"))

    # ---- Scores ----

    @contextmanager
    def _evaluation(self, path: FilePath, restrict: int, analogies: bool) -> Iterator[Any]:
        result = Evaluation()
        try:
            check("evaluate", self._model, encode_path(path), c_size_t(restrict), byref(result))
            if result.analogies != analogies:
                raise ValueError(f"{path} holds {'analogies' if result.analogies else 'pairs'}")
            yield result
        finally:
            call("evaluation_clear", None, byref(result))

    def evaluate_word_analogies(
        self, analogies: FilePath, restrict_vocab: int = 300000
    ) -> tuple[float, list[dict[str, Any]]]:
        with self._evaluation(analogies, restrict_vocab, analogies=True) as result:
            names = [section.name.decode() for section in result.sections[: result.section_count]]
            sections: list[dict[str, Any]] = [
                {"section": name, "correct": [], "incorrect": []}
                for name in [*names, "Total accuracy"]
            ]
            for answer in result.answers[: result.all.covered]:
                words = tuple(self.index_to_key[row].upper() for row in answer.rows)
                for index in {min(answer.section, len(names)), len(names)}:
                    sections[index]["correct" if answer.correct else "incorrect"].append(words)
            return result.all.correct / max(result.all.covered, 1), sections

    def evaluate_word_pairs(self, pairs: FilePath) -> tuple[Correlation, Correlation, float]:
        """Return Pearson's and Spearman's correlation, and the percentage of unknown pairs."""
        with self._evaluation(pairs, 300000, analogies=False) as result:
            if result.all.covered == 0:
                raise ValueError(f"no pair of {pairs} has two known words")
            return (
                Correlation(result.pearson, result.pearson_p),
                Correlation(result.spearman, result.spearman_p),
                100 * (1 - result.all.covered / result.all.total),
            )
