"""Training, behind gensim's Word2Vec."""

import json
import os
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from ctypes import byref, c_char_p, c_size_t, c_void_p
from dataclasses import KW_ONLY, InitVar, asdict, dataclass
from itertools import count
from typing import Any

from .._library import (
    END_OF_LINE,
    FilePath,
    Handle,
    Size,
    Tokens,
    call,
    check,
    encode,
    encode_all,
    encode_path,
    run_interruptibly,
)
from .keyedvectors import KeyedVectors, load_model

Sentences = Iterable[Iterable[str]]


class _Automatic(float):
    """A default that the library may adapt to the corpus, unlike the same number when given."""


_USUAL_SAMPLE = _Automatic(1e-3)


@dataclass
class LineSentence:
    """A file with a sentence on each line. Word2Vec reads it as it does a `corpus_file`."""

    source: FilePath

    def __iter__(self) -> Iterator[list[str]]:
        with open(self.source, encoding="utf-8-sig") as lines:
            yield from filter(None, map(str.split, lines))


class _Text:
    """A corpus that can be read again, even if it came from a generator."""

    def __init__(self, sentences: Sentences | None, corpus_file: FilePath | None) -> None:
        if (sentences is None) == (corpus_file is None):
            raise TypeError("give either the sentences or corpus_file")
        self.origin = sentences
        self.path = sentences.source if isinstance(sentences, LineSentence) else corpus_file
        if self.path is not None:
            os.stat(self.path)
            return
        index: defaultdict[str, int] = defaultdict(count().__next__)
        self.ids = array("I")
        for sentence in sentences or ():
            if isinstance(sentence, str):
                raise TypeError("each sentence must be a list of words, not a str")
            self.ids.extend(map(index.__getitem__, sentence))
            self.ids.append(END_OF_LINE)
        self.words = encode_all(list(index))

    def read(self, settings: Handle, monitor: Any) -> Handle:
        corpus = Handle("corpus", settings)
        if self.path is None:
            tokens = Tokens(self.words, len(self.words), *self.ids.buffer_info())
            check("corpus_from_tokens", byref(tokens), settings, monitor, corpus.out)
        else:
            path = c_char_p(encode_path(self.path))
            check("corpus_read", byref(path), c_size_t(1), settings, monitor, corpus.out)
        return corpus


@dataclass(eq=False)
class Word2Vec:
    """gensim's model, with its names and defaults. `device` is as the command's --device."""

    sentences: InitVar[Sentences | None] = None
    corpus_file: InitVar[FilePath | None] = None
    vector_size: int = 100
    alpha: float = 0.025
    window: int = 5
    min_count: int = 5
    _: KW_ONLY
    sample: float = _USUAL_SAMPLE
    seed: int = 1
    workers: int = 3
    min_alpha: float = 0.0001
    sg: int = 0
    hs: int = 0
    negative: int = 5
    ns_exponent: float = 0.75
    cbow_mean: int = 1
    epochs: int = 5
    max_final_vocab: int | None = None
    shrink_windows: bool = True
    device: str = "auto"

    def __post_init__(self, sentences: Sentences | None, corpus_file: FilePath | None) -> None:
        self.corpus_count = self.corpus_total_words = 0
        self._wv: KeyedVectors | None = None
        self._generated: _Text | None = None
        self._settings(None, {})
        if sentences is not None or corpus_file is not None:
            self._run(_Text(sentences, corpus_file), None, {}, train=True)

    @property
    def wv(self) -> KeyedVectors:
        """The vectors as they are now. Further training gives new ones."""
        if self._wv is None:
            raise RuntimeError("the model has no vocabulary yet; call build_vocab")
        return self._wv

    def build_vocab(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: FilePath | None = None,
        update: bool = False,
    ) -> None:
        text = _Text(corpus_iterable, corpus_file)
        size = self._run(text, self.wv if update else None, {}, train=False)
        self.corpus_count, self.corpus_total_words = size.lines, size.tokens
        self._generated = text if isinstance(corpus_iterable, Iterator) else None

    def train(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: FilePath | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
    ) -> tuple[int, int]:
        """Return the tokens known and read, over all epochs.

        gensim needs the two totals to pace the rate, which here follows from the corpus itself.
        """
        text = self._generated
        if text is None or text.origin is not corpus_iterable:
            text = _Text(corpus_iterable, corpus_file)
        epochs = self.epochs if epochs is None else epochs
        alpha = self.alpha if start_alpha is None else start_alpha
        last = self.min_alpha if end_alpha is None else end_alpha
        changes = {
            "keep-vocab": True,
            "epochs": epochs,
            "alpha": alpha,
            "lr-end": _share(last, alpha),
        }
        size = self._run(text, self.wv, changes, train=True)
        return size.known_tokens * epochs, size.tokens * epochs

    def save(self, fname: FilePath) -> None:
        """Write the whole model in the format of the command's .safetensors, under any name."""
        note: dict[str, Any] = {
            "parameters": asdict(self),
            "corpus": [self.corpus_count, self.corpus_total_words],
        }
        note["sample_is_given"] = not isinstance(self.sample, _Automatic)
        check(
            "model_set_note", self.wv._model, json.dumps(note, default=lambda x: x.item()).encode()
        )
        self.wv.save(fname)

    @classmethod
    def load(cls, fname: FilePath) -> "Word2Vec":
        vectors = KeyedVectors(load_model(fname))
        note = call("model_note", c_char_p, vectors._model)
        if not note:
            raise ValueError(f"{fname} was not saved by Word2Vec.save; use KeyedVectors.load")
        saved = json.loads(note)
        model = cls(**{**saved["parameters"], "device": "auto"})
        if model.sample == _USUAL_SAMPLE and not saved.get("sample_is_given"):
            model.sample = _USUAL_SAMPLE
        model.corpus_count, model.corpus_total_words = saved["corpus"]
        model._wv = vectors
        return model

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_generated": None}

    def _settings(self, start: KeyedVectors | None, changes: dict[str, Any]) -> Handle:
        if not self.hs and not self.negative:
            raise ValueError("hs=0 with negative=0 leaves nothing to train")
        options = {
            "model": "skipgram" if self.sg else "cbow",
            "loss": "+".join(["ns"] * bool(self.negative) + ["hs"] * bool(self.hs)),
            "negative": self.negative or 1,
            "dim": self.vector_size,
            "window": self.window,
            "window-weights": "linear" if self.shrink_windows else "flat",
            "combine": "mean" if self.cbow_mean else "sum",
            "min-count": self.min_count,
            "max-vocab": self.max_final_vocab,
            "sample": "auto" if isinstance(self.sample, _Automatic) else self.sample,
            "noise-power": self.ns_exponent,
            "alpha": self.alpha,
            "lr-end": _share(self.min_alpha, self.alpha),
            "epochs": self.epochs,
            "seed": self.seed,
            "threads": self.workers,
            "device": self.device,
            **changes,
        }
        values = {name: encode(str(value)) for name, value in options.items()}
        model = start._model if start else None
        settings = Handle("settings", values, model)
        settings._as_parameter_.value = call("settings_create", c_void_p, model)
        if not settings._as_parameter_:
            raise MemoryError
        for name, value in values.items():
            check("settings_set", settings, name.encode(), value)
        return settings

    def _run(
        self, text: _Text, start: KeyedVectors | None, changes: dict[str, Any], train: bool
    ) -> Any:
        settings, model, size = self._settings(start, changes), Handle("model"), Size()

        def work(monitor: Any) -> None:
            nonlocal size
            corpus = text.read(settings, monitor)
            size = call("corpus_size", Size, corpus)
            if train and (start is None or size.known_tokens > size.lines):  # it has a pair
                check("train", corpus, settings, monitor, model.out, None)
            elif not train:
                check("model_start", corpus, settings, model.out)

        run_interruptibly(work)
        self._wv = KeyedVectors(model) if model._as_parameter_ else start
        if start is None:
            self.corpus_count, self.corpus_total_words = size.lines, size.tokens
        return size


def _share(last: float, first: float) -> float:
    return min(last / first, 1) if first > 0 else 1
