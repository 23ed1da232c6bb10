"""gensim's Word2Vec."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from .._content import NGRAMS, NODES, OUTPUT, Content
from .._files import File
from .._library import FilePath, Floats, check, lib, make_settings
from .._text import Sentences
from .._tree import Tree
from .._words import Key
from ._parameters import USUAL_MIN_ALPHA, USUAL_SAMPLE, USUAL_WORKERS, TrimRule, _Automatic
from ._training import Training
from ._vocabulary import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP
from .keyedvectors import KeyedVectors, read_content
from .sentences import MAX_WORDS_IN_BATCH, LineSentence, PathLineSentences, Text8Corpus, text_of

__all__ = [
    "RULE_DEFAULT",
    "RULE_DISCARD",
    "RULE_KEEP",
    "KeyedVectors",
    "LineSentence",
    "PathLineSentences",
    "Text8Corpus",
    "Word2Vec",
]

Model = TypeVar("Model", bound="Word2Vec")

# What a saved model keeps in its note, because the library's settings have no place for it.
_NOTED = (
    "alpha",
    "min_alpha",
    "max_vocab_size",
    "sorted_vocab",
    "corpus_count",
    "corpus_total_words",
    "train_count",
    "total_train_time",
    "running_training_loss",
)


class Word2Vec(Training):
    """gensim's model, with its names and defaults. `device` is as the command's --device."""

    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: FilePath | None = None,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float = USUAL_SAMPLE,
        seed: int | None = 1,
        workers: int = USUAL_WORKERS,
        min_alpha: float = USUAL_MIN_ALPHA,
        sg: int = 0,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[str], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = MAX_WORDS_IN_BATCH,
        compute_loss: bool = False,
        callbacks: Sequence[Any] = (),
        comment: object = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
        device: str = "auto",
    ) -> None:
        arguments = dict(locals())
        for name in ("self", "sentences", "corpus_file", "trim_rule", "hashfxn"):
            del arguments[name]
        vars(self).update(arguments)
        self.wv = self._empty_vectors()
        self.report: dict[str, Any] | None = None  # of w2v.train
        check(lib.w2v_settings_validate(make_settings(self._options())))
        if sentences is None and corpus_file is None:
            return
        text = text_of(sentences, corpus_file)
        self._train(text, self._build(text, False, trim_rule), callbacks or ())
        if not (self.running_training_loss or self._loss_so_far):
            raise ValueError(
                f"nothing was trained: sample={sample} left no sentence with two words"
            )

    def _empty_vectors(self) -> KeyedVectors:
        return KeyedVectors(self.vector_size)

    def __repr__(self) -> str:
        sizes = f"vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self.alpha}"
        return f"{type(self).__name__}<{sizes}>"

    # ---- Files ----

    def _saved_content(self) -> Content:
        if not len(self.wv):
            raise RuntimeError("the model has no vocabulary yet; call build_vocab")
        content = self._content(self.wv._saved_content())
        content.record.update(self._recorded())
        if not isinstance(self.alpha, _Automatic):
            content.note["parameters"] = {name: getattr(self, name) for name in _NOTED}
        return content

    def save(
        self,
        fname_or_handle: File,
        separately: object = None,
        sep_limit: int | None = None,
        ignore: object = None,
        pickle_protocol: int | None = None,
    ) -> None:
        """Write one file in the command's .safetensors format. The other arguments tune pickles."""
        self._saved_content().save(fname_or_handle, "safetensors")

    @classmethod
    def load(cls: type[Model], fname: File, mmap: str | None = None) -> Model:
        """Read a whole model: ours, the command's, gensim's or fastText's."""
        content = read_content(fname, mmap)
        if not content.tables.keys() & {OUTPUT, NODES, NGRAMS} and "parameters" not in content.note:
            raise AttributeError(f"{fname} holds vectors and no model; use KeyedVectors.load")
        return cls._from_content(content)

    @classmethod
    def _from_content(cls: type[Model], content: Content) -> Model:
        if NGRAMS in content.tables and cls is Word2Vec:
            from .fasttext import FastText

            cls = FastText  # type: ignore[assignment]
        model = cls()
        model.wv = type(model.wv)._from_content(content)
        model.vector_size = model.wv.vector_size
        model._show(content)
        model._output_keys = list(content.keys)
        model._take_record(content.record, from_python="parameters" in content.note)
        model._take_parameters(_migrated(content.note))
        return model

    def _take_parameters(self, parameters: dict[str, Any]) -> None:
        """What suited the machine that saved the model stays behind."""
        known = {*vars(self), *_NOTED} - {"wv", "device", "workers", "vector_size", "callbacks"}
        vars(self).update({k: v for k, v in parameters.items() if k in known and k[0] != "_"})

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "wv" in state:
            vars(self).update(state)
            return
        # Version 0.2.0 pickled the whole model as its vectors.
        content = state["_wv"] and vars(state["_wv"]).pop("_unpickled")
        vars(self).update(vars(self._from_content(content) if content else Word2Vec()))
        self._take_parameters(state)

    # ---- What the output weights say ----

    def predict_output_word(
        self, context_words_list: Iterable[Key], topn: int = 10
    ) -> list[tuple[Key, float]] | None:
        """The likeliest centres of a context. None if no word of it is known."""
        if not self.negative or OUTPUT not in self._tables():
            raise RuntimeError("a prediction needs the output weights of negative sampling")
        known = [key for key in context_words_list if self.wv.has_index_for(key)]
        if not known:
            return None
        scores = self.syn1neg @ self._hidden(self.wv[known])
        chances = np.exp(scores - np.logaddexp.reduce(scores))
        rows = np.argsort(-chances, kind="stable")[:topn]
        return [(self.wv.index_to_key[row], float(chances[row])) for row in rows]

    def _hidden(self, context: Floats) -> Floats:
        return np.asarray(context.sum(axis=0) / (len(context) if self.cbow_mean else 1))

    def score(
        self,
        sentences: Sentences,
        total_sentences: int = 1_000_000,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> Floats:
        """Each sentence's log likelihood under hierarchical softmax."""
        content = self._content()
        if not self.hs or NODES not in content.tables:
            raise RuntimeError("a score needs a model that was trained with hs=1")
        tree = Tree.from_counts(content.counts if self._tree_counts is None else self._tree_counts)
        totals = []
        for sentence, _ in zip(sentences, range(total_sentences), strict=False):
            rows = [self.wv.key_to_index[key] for key in sentence if key in self.wv.key_to_index]
            total = 0.0
            for at, row in enumerate(rows if len(rows) > 1 else ()):
                around = rows[max(at - self.window, 0) : at] + rows[at + 1 : at + 1 + self.window]
                context = self.wv.vectors[around]
                total += tree.log_chance(
                    row, context if self.sg else self._hidden(context), self.syn1
                )
            totals.append(total)
        return np.array(totals, np.float32)

    def init_sims(self, replace: bool = False) -> None:
        self.wv.init_sims(replace)


def _migrated(note: dict[str, Any]) -> dict[str, Any]:
    """Version 0.2.0 noted the corpus's size apart, and whether its `sample` had been given."""
    parameters = dict(note.get("parameters", {}))
    if "corpus" in note:
        parameters["corpus_count"], parameters["corpus_total_words"] = note["corpus"]
        if parameters["sample"] == USUAL_SAMPLE and not note.get("sample_is_given"):
            parameters["sample"] = USUAL_SAMPLE
    return parameters
