"""The part of Word2Vec that turns gensim's parameters into the library's settings, and back."""

import secrets
from collections.abc import Callable, Sequence
from typing import Any

from .._library import lib
from .keyedvectors import KeyedVectors

TrimRule = Callable[[Any, int, int], int]


class _Automatic(float):
    """A default that the library may adapt to the corpus, unlike the same number when given."""


class _AllCpus(int):
    """gensim's default number of workers, which here stands for all that the process may use."""


USUAL_SAMPLE = _Automatic(1e-3)
USUAL_WORKERS = _AllCpus(3)
USUAL_MIN_ALPHA = 0.0001

# Parameters that are settings under another name.
_SETTINGS = {
    "window": "window",
    "min_count": "min_count",
    "ns_exponent": "noise_power",
    "epochs": "epochs",
    "seed": "seed",
}


class Parameters:
    """The defaults are those of a loaded model that does not say otherwise."""

    wv: KeyedVectors
    vector_size: int
    alpha: float
    min_alpha: float
    window: Any  # a model of the command may have "5,0" or "line"
    min_count: int
    sample: float
    seed: int | None
    workers: int
    sg: int
    hs: int
    negative: int
    ns_exponent: float
    cbow_mean: int
    epochs: int
    max_final_vocab: int | None
    max_vocab_size: int | None
    shrink_windows: bool
    sorted_vocab: int
    null_word: int
    batch_words: int
    compute_loss: bool
    comment: object
    callbacks: Sequence[Any]
    device: str

    @property
    def layer1_size(self) -> int:
        return self.vector_size

    def _loss(self) -> str:
        loss = "+".join(["ns"] * bool(self.negative) + ["hs"] * bool(self.hs))
        if not loss and self.wv._record.get("loss") != "softmax":
            raise ValueError("hs=0 with negative=0 leaves nothing to train")
        return loss or "softmax"

    def _threshold(self) -> float | str:
        if isinstance(self.sample, _Automatic):
            return "auto"
        if self.sample < 1:
            return self.sample
        # From 1 up it is a count, above which words are thinned out.
        total = self.wv.expandos["count"].sum() if len(self.wv) else 1
        return float(min(self.sample * (3 + 5**0.5) / 2 / total, 1))

    def _last_share(self) -> float:
        if self.min_alpha > self.alpha > 0 and self.min_alpha != USUAL_MIN_ALPHA:
            raise ValueError(f"the rate cannot rise, from {self.alpha} to {self.min_alpha}")
        return min(self.min_alpha / self.alpha, 1) if self.alpha > 0 else 1

    def _recorded(self) -> dict[str, Any]:
        """The settings that a saved model holds."""
        if self.null_word:
            raise ValueError("null_word serves only Doc2Vec, which w2v does not have")
        return {
            **{setting: getattr(self, name) for name, setting in _SETTINGS.items()},
            "seed": secrets.randbits(32) if self.seed is None else self.seed,
            "model": "skipgram" if self.sg else "cbow",
            "loss": self._loss(),
            "negative": self.negative,
            "dim": self.vector_size,
            "window_weights": "linear" if self.shrink_windows else "flat",
            "combine": "mean" if self.cbow_mean else "sum",
            "max_vocab": self.max_final_vocab or "none",
            "sample": self._threshold(),
            "lr_end": self._last_share(),
        }

    def _options(self) -> dict[str, Any]:
        cpus = lib.w2v_threads(lib.W2V_AUTO)
        takes_all = isinstance(self.workers, _AllCpus) or not self.workers or self.workers < 0
        return {
            **self._recorded(),
            "alpha": None if isinstance(self.alpha, _Automatic) else self.alpha,
            "threads": cpus if takes_all else min(self.workers, cpus),
            "device": self.device,
        }

    def _take_record(self, record: dict[str, Any], from_python: bool) -> None:
        for name, setting in _SETTINGS.items():
            setattr(self, name, record.get(setting, getattr(self, name)))
        loss, sample = record.get("loss", "ns"), record.get("sample", "auto")
        self.sg, self.hs = int(record.get("model") == "skipgram"), int("hs" in loss)
        self.negative = record.get("negative", 5) if "ns" in loss else 0
        self.shrink_windows = record.get("window_weights") != "flat"
        self.cbow_mean = int(record.get("combine") != "sum")
        self.max_final_vocab = (
            None if record.get("max_vocab") == "none" else record.get("max_vocab")
        )
        was_chosen = not from_python and (sample == USUAL_SAMPLE or "sample_is_relaxed" in record)
        self.sample = USUAL_SAMPLE if sample == "auto" or was_chosen else sample
        if not from_python:  # it goes on as under --init, unless `alpha` is set
            self.alpha = _Automatic(record["lr"] if isinstance(record.get("lr"), float) else 0.05)
            self.min_alpha = self.alpha * record.get("lr_end", 1e-4)
