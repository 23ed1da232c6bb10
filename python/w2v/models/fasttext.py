"""gensim's FastText: words with character n-grams, and Facebook's files."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._content import INPUT, NGRAMS, OWN, Content
from .._files import File, readable_path
from .._library import FilePath, Floats, Handle, check, encode, lib, pointer_to
from .._text import Sentences
from .._words import Key
from ._store import REAL
from ._weights import LaidOut, repeated
from .keyedvectors import KeyedVectors
from .word2vec import Word2Vec


class FastTextKeyedVectors(KeyedVectors):
    """Any text has a vector: the mean of its n-grams' rows, and of its own if it has one."""

    compatible_hash = True

    def __init__(
        self,
        vector_size: int,
        min_n: int = 3,
        max_n: int = 6,
        bucket: int = 2_000_000,
        count: int = 0,
        dtype: DTypeLike = REAL,
    ) -> None:
        super().__init__(vector_size, count, dtype)
        self.min_n, self.max_n = min_n, max_n
        self.bucket = bucket if max_n >= max(min_n, 1) else 0
        self.vectors_vocab: Floats = np.zeros((count, vector_size), REAL)
        self.vectors_vocab_lockf: Floats = np.ones(1, REAL)
        self.vectors_ngrams_lockf: Floats = np.ones(1, REAL)
        self._set_ngrams(np.zeros((1, vector_size), REAL), np.zeros(1, np.uint32))

    def _set_ngrams(self, rows: Floats, buckets: NDArray[np.uint32] | None) -> None:
        """Only the `buckets` that some word uses have a row. None means that all have one."""
        self._ngrams, self._buckets = rows, buckets
        vars(self).pop("_speller", None)

    @property
    def vectors_ngrams(self) -> Floats:
        """A row for every bucket. Only asking for them makes them take that much memory."""
        if self._buckets is not None:
            rows = np.zeros((self.bucket, self.vector_size), REAL)
            if self.bucket:
                rows[self._buckets] = self._ngrams
            self._set_ngrams(rows, None)
        return self._ngrams

    @vectors_ngrams.setter
    def vectors_ngrams(self, rows: Floats) -> None:
        self._set_ngrams(np.asarray(rows, REAL), None)

    def _forget(self) -> None:
        super()._forget()
        self._set_ngrams(self._ngrams[:1], np.zeros(1, np.uint32))

    def _subwords(self) -> dict[str, Any]:
        lengths = f"{max(self.min_n, 1)},{self.max_n}"
        return {"subwords": lengths, "buckets": self.bucket} if self.bucket else {}

    def _tables(self) -> dict[int, Floats]:
        if not self.bucket:
            return super()._tables()
        if len(self.vectors_vocab) < len(self.vectors):  # some have been added
            added = self.vectors[len(self.vectors_vocab) :]
            self.vectors_vocab = np.vstack([self.vectors_vocab, added])
        return {INPUT: self.vectors, OWN: self.vectors_vocab, NGRAMS: self._ngrams}

    def _content(self) -> Content:
        content = super()._content()
        content.record.update(self._subwords())
        content.buckets = self._buckets if self.bucket else None
        return content

    def _take(self, content: Content) -> None:
        super()._take(content)
        self.vectors_vocab = content.tables.get(OWN, self.vectors)
        if NGRAMS not in content.tables:
            self.bucket = 0
            return
        self.min_n, self.max_n = map(int, content.record["subwords"].split(","))
        self.bucket = content.record["buckets"]
        if self._buckets is None and content.buckets is not None:
            # Buckets that no word uses keep their rows.
            self._set_ngrams(np.require(self._ngrams, requirements="W"), None)
            self._ngrams[content.buckets] = content.tables[NGRAMS]
        else:
            self._set_ngrams(content.tables[NGRAMS], content.buckets)

    def _reorder(self, order: NDArray[np.intp]) -> None:
        self.vectors_vocab = self._tables().get(OWN, self.vectors)[order]
        if len(self.vectors_vocab_lockf) > 1:
            self.vectors_vocab_lockf = repeated(self.vectors_vocab_lockf, len(order))[order]
        super()._reorder(order)

    @cached_property
    def _speller(self) -> Handle:
        """It has the n-grams too. Its one word, which is a lone surrogate, is never asked for."""
        tables = {OWN: self._ngrams[:1], NGRAMS: self._ngrams} if self.bucket else {}
        tables[INPUT] = self._ngrams[:1]
        record, buckets = (
            {**self._record, **self._subwords()},
            self._buckets if self.bucket else None,
        )
        return Content(["\udcff"], np.zeros(1, np.int64), tables, record, {}, buckets).assemble()

    def __contains__(self, key: object) -> bool:
        return (self.bucket > 0 and isinstance(key, str)) or self.has_index_for(key)

    def _unseen_vector(self, key: Key) -> Floats:
        if key not in self:
            return super()._unseen_vector(key)
        vector = np.empty(self._ngrams.shape[1], REAL)
        check(lib.w2v_model_embed(self._speller, encode(key), pointer_to(vector, "float")))
        return vector

    def get_sentence_vector(self, sentence: Sequence[Key]) -> Floats:
        return self.get_mean_vector(sentence)

    def adjust_vectors(self) -> None:
        """Work `vectors` out again, after a change to `vectors_vocab` or `vectors_ngrams`."""
        content = self._content()
        if self.bucket:
            del content.tables[INPUT]
            self.vectors = Content.of(content.assemble()).tables[INPUT]


class FastText(Word2Vec):
    """It takes all of Word2Vec's parameters too, by name."""

    wv: FastTextKeyedVectors

    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: FilePath | None = None,
        *,
        min_n: int = 3,
        max_n: int = 6,
        bucket: int = 2_000_000,
        word_ngrams: int = 1,
        **parameters: Any,
    ) -> None:
        if word_ngrams != 1:
            raise NotImplementedError("word_ngrams must be 1; for no n-grams, pass max_n=0")
        self.word_ngrams = word_ngrams
        self._ngram_parameters = min_n, max_n, bucket
        super().__init__(sentences, corpus_file, **parameters)

    def _empty_vectors(self) -> FastTextKeyedVectors:
        return FastTextKeyedVectors(self.vector_size, *self._ngram_parameters)

    def _recorded(self) -> dict[str, Any]:
        return {**super()._recorded(), **self.wv._subwords()}

    def _paces(self, laid_out: LaidOut) -> Floats:
        words, buckets = super()._paces(laid_out), laid_out.content.buckets
        paces = words * repeated(self.wv.vectors_vocab_lockf, len(words))
        if buckets is None:
            return paces
        lock = np.asarray(self.wv.vectors_ngrams_lockf, REAL)
        return np.append(paces, lock[buckets % len(lock)])


def _read_facebook(path: File, encoding: str) -> Content:
    with readable_path(path) as name:
        return Content.open(name, decoding=(encoding, "backslashreplace"))


def load_facebook_model(path: File, encoding: str = "utf-8") -> FastText:
    content = _read_facebook(path, encoding)
    if "loss" not in content.record:
        raise NotImplementedError(f"{path} is no word model; load_facebook_vectors reads its words")
    model = FastText._from_content(content)
    model.alpha, model.min_alpha = 0.025, 0.0001
    model.sample = content.record.get("sample", model.sample)
    return model


def load_facebook_vectors(path: File, encoding: str = "utf-8") -> FastTextKeyedVectors:
    return FastTextKeyedVectors._from_content(_read_facebook(path, encoding))


def save_facebook_model(
    model: Word2Vec,
    path: File,
    encoding: str = "utf-8",
    lr_update_rate: int = 100,
    word_ngrams: int = 1,
) -> None:
    if (encoding.lower().replace("-", ""), lr_update_rate, word_ngrams) != ("utf8", 100, 1):
        raise ValueError("only the default encoding, lr_update_rate and word_ngrams are written")
    model._saved_content().save(path, "fasttext", keeps_note=False)
