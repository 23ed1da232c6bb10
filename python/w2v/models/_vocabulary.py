"""The part of Word2Vec that counts words and chooses those to keep."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._library import FilePath, Handle, Watch, create, lib, make_settings
from .._text import Sentences, Text
from .._words import Key, read_words
from ._parameters import TrimRule
from ._store import resized
from ._weights import Weights
from .sentences import text_of

RULE_DEFAULT, RULE_DISCARD, RULE_KEEP = range(3)


@dataclass
class Scan:
    """Words by falling count."""

    keys: list[Key]
    counts: NDArray[np.int64]
    text: Text | None = None
    corpus: Handle = None


class Vocabulary(Weights):
    corpus_count = 0
    corpus_total_words: int | None = 0
    effective_min_count = 0
    _scan: Scan | None = None
    _chosen: tuple[list[Key], NDArray[np.int64]] | None = None
    _generated: tuple[Sentences, Text] | None = None  # a generator, and what it gave

    def _read(self, text: Text, options: dict[str, Any], start: Handle = None) -> Handle:
        options = {**self._splitting(), **self._options(), **text.options, **options}
        options["graph"] = None if text.paths else False
        settings = make_settings(options, *([start] if start else []))
        source = text.source(self.wv.key_to_index if start and text.keys else None)
        with Watch().monitor() as monitor:
            return create("corpus", lib.w2v_corpus_create, source, settings, monitor)

    def _count(self, text: Text, min_count: int) -> Scan:
        corpus = self._read(text, {"min_count": min_count, "max_vocab": "none"})
        size = lib.w2v_corpus_size(corpus)
        self.corpus_count = text.sentence_count if text.keys else size.lines
        self.corpus_total_words = size.tokens
        names, counts = read_words(lib.w2v_corpus_words(corpus))
        return Scan(text.keys_named(names), counts, text, corpus)

    def _choose(self, scan: Scan, trim_rule: TrimRule | None) -> NDArray[np.intp]:
        """The places in `scan` of the words to keep, in their order."""
        keeps = scan.counts >= self.min_count
        for place, key in enumerate(scan.keys if trim_rule else ()):
            rule = trim_rule(key, int(scan.counts[place]), self.min_count) if trim_rule else 0
            keeps[place] = {RULE_DISCARD: False, RULE_KEEP: True}.get(rule, keeps[place])
        places = np.flatnonzero(keeps)[: self.max_final_vocab]
        was_cut = len(places) < keeps.sum()
        self.effective_min_count = int(scan.counts[places[-1]]) if was_cut else self.min_count
        if self.sorted_vocab:
            return places
        if not scan.text or not scan.text.keys:
            raise ValueError("sorted_vocab=0 needs sentences, and not a file or counts")
        ranks = {key: rank for rank, key in enumerate(scan.text.keys)}
        return places[np.argsort([ranks[scan.keys[place]] for place in places])]

    def _merge(
        self, scan: Scan, places: NDArray[np.intp], update: bool
    ) -> tuple[list[Key], NDArray[np.int64]]:
        if not update:
            return [scan.keys[place] for place in places.tolist()], scan.counts[places]
        if not len(self.wv):
            raise RuntimeError("update=True needs a vocabulary to add to; call build_vocab first")
        rows = np.array([self.wv.key_to_index.get(key, -1) for key in scan.keys], np.intp)
        new = places[rows[places] < 0]
        counts = np.append(resized(self.wv._content().counts, len(self.wv)), scan.counts[new])
        counts[rows[rows >= 0]] += scan.counts[rows >= 0]
        return self.wv.index_to_key + [scan.keys[place] for place in new.tolist()], counts

    def _start_with(self, keys: list[Key], counts: NDArray[np.int64], update: bool) -> None:
        if not keys:
            raise RuntimeError(
                f"the vocabulary is empty: no word reaches min_count {self.min_count}"
            )
        if not update:
            self.wv._forget()
        self._lay_out(keys, counts, fresh=not update)

    def _build(self, text: Text, update: bool, trim_rule: TrimRule | None) -> Handle:
        """Return the corpus if it can be trained on as it is, and else None."""
        scan = self._count(text, 1 if update or trim_rule else self.min_count)
        keys, counts = self._merge(scan, self._choose(scan, trim_rule), update)
        self._start_with(keys, counts, update)
        return scan.corpus if keys == scan.keys and not update else None

    def build_vocab(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: FilePath | None = None,
        update: bool = False,
        progress_per: int = 10000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
    ) -> None:
        text = text_of(corpus_iterable, corpus_file)
        self._scan = self._count(text, 1) if keep_raw_vocab else None
        self._build(text, update, trim_rule)
        self._generated = (corpus_iterable, text) if isinstance(corpus_iterable, Iterator) else None

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Key, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        self.raw_vocab = word_freq
        self.corpus_count = corpus_count or 0
        self.prepare_vocab(update, keep_raw_vocab, trim_rule)
        self.prepare_weights(update)

    def reset_from(self, other_model: "Vocabulary") -> None:
        """Start afresh, with the other model's vocabulary."""
        self._start_with(list(other_model.wv.index_to_key), other_model.wv._content().counts, False)
        self.corpus_count = other_model.corpus_count

    # ---- The same in three steps, between which the counts can be looked at ----

    @property
    def raw_vocab(self) -> Mapping[Key, int]:
        """A copy of the counts of all words, the rare ones too, while they are kept."""
        scan = self._scan
        return dict(zip(scan.keys, scan.counts.tolist(), strict=True)) if scan else {}

    @raw_vocab.setter
    def raw_vocab(self, counts: Mapping[Key, int]) -> None:
        keys = sorted(counts, key=counts.__getitem__, reverse=True)
        self._scan = Scan(keys, np.array([counts[key] for key in keys], np.int64))

    def scan_vocab(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: FilePath | None = None,
        progress_per: int = 10000,
    ) -> tuple[int, int]:
        """Return the numbers of tokens and of sentences."""
        self._scan = self._count(text_of(corpus_iterable, corpus_file), 1)
        return int(self._scan.counts.sum()), self.corpus_count

    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        if self._scan is None:
            raise RuntimeError("there are no counts yet; call scan_vocab")
        scan, usual_min_count = self._scan, self.min_count
        self.min_count = usual_min_count if min_count is None else min_count
        places = self._choose(scan, trim_rule)
        if dry_run:
            self.min_count = usual_min_count
        else:
            self._chosen = self._merge(scan, places, update)
            self._scan = scan if keep_raw_vocab else None
        return {
            "drop_unique": len(scan.keys) - len(places),
            "retain_total": int(scan.counts[places].sum()),
            "num_retained_words": len(places),
        }

    def prepare_weights(self, update: bool = False) -> None:
        if self._chosen is None:
            raise RuntimeError("no words are chosen yet; call prepare_vocab")
        self._start_with(*self._chosen, update)
        self._chosen = None
