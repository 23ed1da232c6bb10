"""gensim's Phrases, which joins words that belong together."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from types import MappingProxyType
from typing import Any, TypeVar

import numpy as np

from .. import _sentences
from .._files import File, open_bytes, readable_path, write_bytes
from .._library import Callback, Handle, create, encode, ffi, lib, pointer_to
from .._pickles import Record, is_pickle, read_pickle
from .._words import Words, read_words

Sentences = Iterable[Iterable[str]]
Scorer = Callable[..., float]
Loaded = TypeVar("Loaded", bound="_Joiner")

ENGLISH_CONNECTOR_WORDS = frozenset(
    {"a", "an", "the", "and", "or"}
    | {"at", "by", "for", "from", "in", "of", "on", "to", "with", "without"}
)


def original_scorer(
    worda_count: int,
    wordb_count: int,
    bigram_count: int,
    len_vocab: int,
    min_count: int,
    corpus_word_count: int,
) -> float:
    rule = (lib.W2V_SCORE_COUNT, 0, min_count)
    return float(lib.w2v_phrase_score_of(rule, worda_count, wordb_count, bigram_count, len_vocab))


def npmi_scorer(
    worda_count: int,
    wordb_count: int,
    bigram_count: int,
    len_vocab: int,
    min_count: int,
    corpus_word_count: int,
) -> float:
    rule, counts = (lib.W2V_SCORE_NPMI, 0, min_count), (worda_count, wordb_count, bigram_count)
    return float(lib.w2v_phrase_score_of(rule, *counts, corpus_word_count))


_SCORERS: dict[str, Scorer] = {"default": original_scorer, "npmi": npmi_scorer}


def _address(pointer: Any) -> int:
    return int(ffi.cast("uintptr_t", pointer))


class _Scoring:
    """Holds the memory of a w2v_phrase_scoring. A user's scorer is called back."""

    def __init__(self, phrases: "_Joiner", entries: int = 0, tokens: int = 0) -> None:
        kind = lib.W2V_SCORE_NPMI if phrases.scoring is npmi_scorer else lib.W2V_SCORE_COUNT
        rule = (kind, phrases.threshold, math.ceil(phrases.min_count))
        self.struct = ffi.new("w2v_phrase_scoring *", [rule, tokens])
        self.address = _address(self.struct)
        self.callback: Callback | None = None
        if phrases.scoring in _SCORERS.values() or not entries:
            return
        totals = {"len_vocab": entries, "min_count": phrases.min_count, "corpus_word_count": tokens}
        scorer = phrases.scoring

        def score(a: float, b: float, both: float, _: object) -> float:
            return scorer(worda_count=int(a), wordb_count=int(b), bigram_count=int(both), **totals)

        self.callback = Callback("double(double, double, double, void *)", score)
        self.struct.scorer = self.callback.pointer

    def raise_failure(self) -> None:
        if self.callback:
            self.callback.raise_failure()


class TransformedCorpus:
    """Joins each sentence as it is asked for."""

    def __init__(self, obj: "_Joiner", corpus: Any) -> None:
        self.obj, self.corpus = obj, corpus

    def __iter__(self) -> Iterator[list[str]]:
        return map(self.obj._join, self.corpus)

    def __len__(self) -> int:
        return len(self.corpus)

    def __getitem__(self, index: int) -> Any:
        return self.obj[self.corpus[index]]


class _Joiner:
    threshold: float
    min_count: int
    delimiter: str
    connector_words: frozenset[str]
    scoring: Scorer
    _ready: tuple[Handle, _Scoring] | None = None

    def __setattr__(self, name: str, value: object) -> None:
        vars(self)["_ready"] = None
        super().__setattr__(name, value)

    def _phraser_of(self, entries: list[str], counts: Any = None, scores: Any = ffi.NULL) -> Handle:
        connectors, words = Words(list(self.connector_words)), Words(entries, counts)
        parts = encode(self.delimiter), connectors.struct, words.struct, scores
        return create("phraser", lib.w2v_phraser_create, *parts)

    def _prepare(self) -> tuple[Handle, _Scoring]:
        raise NotImplementedError

    def _join(self, sentence: Iterable[str], scores: dict[str, float] | None = None) -> list[str]:
        phraser, scoring = self._prepare()
        joined = _sentences.join_phrases(_address(phraser), scoring.address, sentence, scores)
        scoring.raise_failure()
        return joined

    def __getitem__(self, sentence: Iterable[Any]) -> Any:
        """A sentence gives a list. A corpus gives another, whose sentences are joined when read."""
        items = iter(sentence)
        head = list(islice(items, 1))
        whole = chain(head, items) if items is sentence else sentence
        is_corpus = head and not isinstance(head[0], str)
        return TransformedCorpus(self, whole) if is_corpus else self._join(whole)

    def find_phrases(self, sentences: Sentences) -> dict[str, float]:
        """The phrases that these sentences have, with their scores."""
        scores: dict[str, float] = {}
        for sentence in sentences:
            self._join(sentence, scores)
        return scores

    # ---- Files ----

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def save(self, fname_or_handle: File, **_: object) -> None:
        """Write JSON. A scorer goes by its name, and must have been imported before `load`."""
        state = {**self.__getstate__(), "connector_words": sorted(self.connector_words)}
        state["scoring"] = f"{self.scoring.__module__}.{self.scoring.__qualname__}"
        _scorer_named(state["scoring"])
        write_bytes(fname_or_handle, json.dumps({"format": "w2v-phrases", **state}).encode())

    @classmethod
    def load(cls: type[Loaded], fname: File, mmap: str | None = None) -> Loaded:
        """Read what `save` wrote, or gensim did."""
        with readable_path(fname) as path:
            state = (
                _from_gensim(read_pickle(path)[1])
                if is_pickle(path)
                else json.load(open_bytes(path))
            )
        if not isinstance(state, dict) or state.pop("format", None) != "w2v-phrases":
            raise ValueError(f"{fname} holds no saved phrases")
        state["scoring"] = _scorer_named(state["scoring"])
        state["connector_words"] = frozenset(state["connector_words"])
        loaded: Any = object.__new__(Phrases if "vocab" in state else FrozenPhrases)
        loaded.__setstate__(state)
        return loaded  # type: ignore[no-any-return]


class Phrases(_Joiner):
    def __init__(
        self,
        sentences: Sentences | None = None,
        min_count: int = 5,
        threshold: float = 10.0,
        max_vocab_size: int = 40_000_000,
        delimiter: str = "_",
        progress_per: int = 10000,
        scoring: str | Scorer = "default",
        connector_words: Iterable[str] = frozenset(),
    ) -> None:
        if isinstance(scoring, str) and scoring not in _SCORERS:
            raise ValueError(f"scoring takes 'default', 'npmi' or a function, not {scoring!r}")
        self.scoring = _SCORERS[scoring] if isinstance(scoring, str) else scoring
        if min_count <= 0:
            raise ValueError("min_count must be 1 or more")
        if self.scoring is original_scorer and threshold <= 0:
            raise ValueError("the default scoring needs a threshold above 0")
        if self.scoring is npmi_scorer and not -1 <= threshold <= 1:
            raise ValueError("npmi scoring needs a threshold from -1 to 1")
        self.min_count, self.threshold, self.max_vocab_size = min_count, threshold, max_vocab_size
        self.delimiter, self.connector_words = delimiter, frozenset(connector_words)
        self.corpus_word_count, self.min_reduce = 0, 1
        self.vocab = {}
        if sentences is not None:
            self.add_vocab(sentences)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in ("delimiter", "connector_words") and "_counts" in vars(self):
            self.vocab = self.vocab

    @property
    def vocab(self) -> Mapping[str, int]:
        """The counts of words and pairs. It is read-only, but can be replaced."""
        if vars(self).get("_listed") is None:
            words, counts = read_words(lib.w2v_phraser_entries(self._counts))
            vars(self)["_listed"] = dict(zip(words, counts.tolist(), strict=True))
        return MappingProxyType(vars(self)["_listed"])

    @vocab.setter
    def vocab(self, counts: Mapping[str, int]) -> None:
        vars(self)["_listed"] = None
        self._counts = self._phraser_of(list(counts), list(counts.values()))

    def add_vocab(self, sentences: Sentences) -> None:
        limits = self.max_vocab_size, self.min_reduce
        vars(self).update(_listed=None, _ready=None)
        tokens, self.min_reduce = _sentences.count_phrases(
            _address(self._counts), sentences, *limits
        )
        self.corpus_word_count += tokens

    def _prepare(self) -> tuple[Handle, _Scoring]:
        if not self._ready:
            entries = lib.w2v_phraser_entries(self._counts).count
            self._ready = self._counts, _Scoring(self, entries, self.corpus_word_count)
        return self._ready

    def export_phrases(self) -> dict[str, float]:
        """All that score above the threshold."""
        phraser, scoring = self._prepare()
        entries = lib.w2v_phraser_entries(phraser)
        if not entries.count:
            return {}
        scores = np.empty(entries.count)
        lib.w2v_phraser_score_all(phraser, scoring.struct, pointer_to(scores, "double"))
        scoring.raise_failure()
        text = ffi.buffer(entries.words, entries.words_bytes)
        starts = np.append(0, np.flatnonzero(np.frombuffer(text, np.uint8) == 0) + 1)
        kept = np.flatnonzero(scores > self.threshold)
        spans = zip(
            starts[kept].tolist(), starts[kept + 1].tolist(), scores[kept].tolist(), strict=True
        )
        return {text[start : end - 1].decode(): score for start, end, score in spans}

    def freeze(self) -> "FrozenPhrases":
        return FrozenPhrases(self)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "vocab": dict(self.vocab)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({name: value for name, value in state.items() if name != "vocab"})
        self.vocab = state["vocab"]


class _Watched(dict[str, float]):
    """A dict that knows whether it has been changed."""

    changed = True


def _noting_change(method: Any) -> Any:
    def change(watched: _Watched, *arguments: Any, **named: Any) -> Any:
        watched.changed = True
        return method(watched, *arguments, **named)

    return change


for _name in (
    "__setitem__",
    "__delitem__",
    "__ior__",
    "clear",
    "pop",
    "popitem",
    "setdefault",
    "update",
):
    setattr(_Watched, _name, _noting_change(getattr(dict, _name)))


class FrozenPhrases(_Joiner):
    """Only the phrases, without the counts. `phrasegrams` may be edited."""

    def __init__(self, phrases_model: Phrases) -> None:
        for name in ("threshold", "min_count", "delimiter", "connector_words", "scoring"):
            setattr(self, name, getattr(phrases_model, name))
        self.phrasegrams = phrases_model.export_phrases()

    def _prepare(self) -> tuple[Handle, _Scoring]:
        if not isinstance(self.phrasegrams, _Watched):
            self.phrasegrams = _Watched(self.phrasegrams)
        if not self._ready or self.phrasegrams.changed:
            scores = ffi.new("double[]", [*self.phrasegrams.values(), 0])
            self._ready = self._phraser_of(list(self.phrasegrams), None, scores), _Scoring(self)
            self.phrasegrams.changed = False
        return self._ready


Phraser = FrozenPhrases


def _scorer_named(name: str) -> Scorer:
    """Nothing is imported on a file's word."""
    module, _, function = name.replace("gensim.models.", "w2v.models.").rpartition(".")
    scorer: Scorer | None = _SCORERS.get(name) or getattr(sys.modules.get(module), function, None)
    if not callable(scorer):
        raise ValueError(f"the scorer {name} must be a function of a module that has been imported")
    return scorer


def _from_gensim(saved: dict[str, Any]) -> dict[str, Any]:
    """Before version 4, gensim kept text as bytes, and a phrase as a tuple of its words."""

    def text(value: Any) -> str:
        if isinstance(value, tuple):
            return text(saved["delimiter"]).join(map(text, value))
        return value.decode() if isinstance(value, bytes) else str(value)

    if "vocab" not in saved and "phrasegrams" not in saved:
        return {}
    scoring = saved.get("scoring", "default")
    state = {name: saved[name] for name in ("threshold", "min_count")} | {
        "format": "w2v-phrases",
        "delimiter": text(saved["delimiter"]),
        "scoring": scoring.name
        if isinstance(scoring, type) and issubclass(scoring, Record)
        else scoring,
        "connector_words": map(text, saved.get("connector_words", saved.get("common_terms", ()))),
    }
    if "vocab" in saved:
        state["vocab"] = {text(key): count for key, count in saved["vocab"].items()}
        return state | {
            name: saved.get(name, 0)
            for name in ("corpus_word_count", "min_reduce", "max_vocab_size")
        }
    scores = saved["phrasegrams"].items()
    state["phrasegrams"] = {text(k): v[1] if isinstance(v, tuple) else v for k, v in scores}
    return state
