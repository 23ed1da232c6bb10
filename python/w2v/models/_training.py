"""The part of Word2Vec that trains."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._content import OUTPUT, record_of
from .._library import FilePath, Handle, Watch, check, create, ffi, lib, make_settings, pointer_to
from .._text import Sentences, Text
from ._parameters import _Automatic
from ._vocabulary import Vocabulary
from ._weights import LaidOut
from .sentences import text_of

# Planning a run costs about as much as training on so many tokens for each word of the vocabulary,
# and on so many for the run itself. Less text than that goes by a plan that is kept.
_TOKENS_FOR_A_WORD, _TOKENS_FOR_A_RUN = 4, 4000


class Training(Vocabulary):
    running_training_loss = 0.0
    _loss_so_far = 0.0  # of the last run, even if a callback resets the sum above
    train_count = 0
    total_train_time = 0.0

    def get_latest_training_loss(self) -> float:
        """The sum over all terms since the last call to `train` began."""
        return self.running_training_loss

    def train(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: FilePath | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Sequence[Any] = (),
    ) -> tuple[int, int]:
        """Return the tokens known and read, over all epochs.

        gensim needs the totals to pace the rate, which here follows from the corpus itself.
        """
        if self._generated and self._generated[0] is corpus_iterable:
            text = self._generated[1]
        else:
            text = text_of(corpus_iterable, corpus_file)
        if not len(self.wv):
            raise RuntimeError("the model has no vocabulary yet; call build_vocab")
        if self._output_keys is None and OUTPUT not in self._tables():
            raise ValueError("these vectors have no output weights; call build_vocab(update=True)")
        self.epochs = self.epochs if epochs is None else epochs
        self.alpha = self.alpha if start_alpha is None else start_alpha
        self.min_alpha = self.min_alpha if end_alpha is None else end_alpha
        self.compute_loss = compute_loss
        return self._train(text, None, callbacks)

    def _train(self, text: Text, corpus: Handle, callbacks: Sequence[Any]) -> tuple[int, int]:
        start, self.running_training_loss = time.perf_counter(), 0.0
        self._call(callbacks, "on_train_begin")
        if not text.paths and not text.keys:
            known = read = 0
        elif not callbacks and self._is_small_update(text):
            known, read = self._update(text)
        else:
            known, read = self._run(text, corpus, callbacks)
        self.train_count += 1
        self.total_train_time += time.perf_counter() - start
        self._call(callbacks, "on_train_end")
        return known * self.epochs, read * self.epochs

    def _call(self, callbacks: Sequence[Any], event: str) -> None:
        for callback in callbacks:
            getattr(callback, event)(self)

    # ---- A whole run ----

    def _run(self, text: Text, corpus: Handle, callbacks: Sequence[Any]) -> tuple[int, int]:
        unchanged = self._laid_out
        laid_out = self._for_training()
        if corpus is None or laid_out is not unchanged:
            corpus = self._read(text, {"keep_vocab": True}, laid_out.model)
        size = lib.w2v_corpus_size(corpus)
        has_pairs = size.known_tokens > size.lines
        if has_pairs or not self.wv._record.get("epochs_trained"):
            self._run_epochs(laid_out, corpus, callbacks)
        return size.known_tokens, size.tokens

    def _run_epochs(self, laid_out: LaidOut, corpus: Handle, callbacks: Sequence[Any]) -> None:
        options, paces, watch = self._options(), self._paces(laid_out).copy(), Watch()
        settings = make_settings(options)
        settings.paces, settings.pace_count = pointer_to(paces, "float"), len(paces)
        laid_out.updater, self._loss_so_far = None, 0.0
        with watch.monitor() as monitor:
            start = lib.w2v_trainer_create_in_place
            trainer = create("trainer", start, laid_out.model, settings, monitor)
            try:
                check(lib.w2v_trainer_set_corpus(trainer, corpus))
                for _ in range(self.epochs if callbacks else 1):
                    self._call(callbacks, "on_epoch_begin")
                    if callbacks:
                        self._check_unchanged(laid_out, options, paces)
                    check(lib.w2v_trainer_run(trainer, 1 if callbacks else lib.W2V_AUTO))
                    check(lib.w2v_trainer_model(trainer, ffi.new("w2v_model **")))
                    self.running_training_loss += watch.loss_sum - self._loss_so_far
                    self._loss_so_far = watch.loss_sum
                    laid_out.content.record = record_of(laid_out.model)
                    self._show(laid_out.content)
                    self._call(callbacks, "on_epoch_end")
            finally:
                ffi.release(trainer)

    def _check_unchanged(self, laid_out: LaidOut, options: dict[str, Any], paces: Any) -> None:
        self._write_back(laid_out)
        same_options = {**self._options(), "seed": 0} == {**options, "seed": 0}
        if not same_options or not np.array_equal(self._paces(laid_out), paces):
            raise RuntimeError("a callback cannot change the rate, the locks or other parameters")

    # ---- A little more text ----

    def _is_small_update(self, text: Text) -> bool:
        record, tokens = self.wv._record, len(text.ids) * self.epochs
        if text.paths or tokens > _TOKENS_FOR_A_WORD * len(self.wv) + _TOKENS_FOR_A_RUN:
            return False
        if isinstance(self.alpha, _Automatic) or self.device.startswith("cuda"):
            return False
        is_plain = isinstance(self.window, int) and self.window <= lib.W2V_MAX_WINDOW
        is_plain = is_plain and not record.get("subwords") and not record.get("unordered")
        return is_plain and record.get("epochs_trained") != 0

    def _update(self, text: Text) -> tuple[int, int]:
        laid_out, options = self._as_laid_out() or self._for_training(), self._options()
        planned = {**options, "alpha": None, "lr_end": None, "epochs": None, "seed": self.seed}
        if not laid_out.updater or planned != laid_out.updater_options:
            settings, model = make_settings(options), laid_out.model
            laid_out.updater = create(
                "updater", lib.w2v_updater_create, model, settings, needs=(model, settings)
            )
            laid_out.updater_options = planned
        rows = text.rows(self.wv.key_to_index)
        fields = [
            pointer_to(rows, "uint32_t"),
            len(rows),
            self.epochs,
            self.alpha,
            options["lr_end"],
        ]
        update, loss = ffi.new("w2v_update *", fields), ffi.new("double *")
        if len(self.wv.vectors_lockf) > 1 or self.wv.vectors_lockf[0] != 1:
            paces = self._paces(laid_out)
            update.paces, update.pace_count = pointer_to(paces, "float"), len(paces)
        check(lib.w2v_updater_run(laid_out.updater, update, loss))
        self.running_training_loss = loss[0]
        self.wv._record["epochs_trained"] = self.wv._record.get("epochs_trained", 0) + self.epochs
        return len(rows) - text.sentence_count, len(text.ids) - text.sentence_count
