"""Training with the command's options and defaults."""

import json
import os
from collections.abc import Sequence
from typing import Any

from ._content import Content, record_of
from ._data import Data, text_from
from ._files import write_bytes
from ._guard import guard, guard_vectors
from ._library import (
    FilePath,
    Handle,
    check,
    create,
    decode,
    encode_path,
    ffi,
    lib,
    make_settings,
    pointer_to,
)
from ._progress import showing_progress
from ._text import Text
from ._words import Key, plain
from .models import KeyedVectors, Word2Vec
from .models._weights import repeated
from .models.keyedvectors import read_content


def with_config(options: dict[str, Any]) -> dict[str, Any]:
    """Arguments override the keys of the file that `config` names."""
    keys: dict[str, Any] = {}

    @ffi.callback("w2v_config_visitor")  # type: ignore[untyped-decorator]
    def visit(key: Any, value: Any, _: object) -> Any:
        keys[decode(key).lower().replace("-", "_")] = decode(value)
        return [lib.W2V_OK]

    if path := options.get("config"):
        check(lib.w2v_config_visit(encode_path(path), visit, ffi.NULL))
    return {**keys, **options, "config": None}


class Start:
    """What `init` names: a file, a model or vectors; or nothing."""

    def __init__(self, init: Any) -> None:
        is_held = isinstance(init, Word2Vec | KeyedVectors)
        self.content = (
            init._saved_content() if is_held else None if init is None else read_content(init)
        )
        self.keys = self.content.keys if self.content else []
        self.kinds = {type(plain(key)) for key in self.keys}

    def take(self, data: Data, options: dict[str, Any]) -> tuple[Text, Handle, Any]:
        """Return the text, the settings and the text's source."""
        record = self.content.record if self.content else {}
        of_source = ("graph", "directed", "field", "group", "item", "order")
        text = text_from(data, {**{name: record.get(name) for name in of_source}, **options})
        if not self.content:
            return text, make_settings({**text.options, **options}), text.source()
        settings = make_settings({**text.options, **options, "init": None}, self.content.assemble())
        if (lock := self.content.note.get("locks", {}).get("vectors_lockf")) is not None:
            self._paces = repeated(lock, len(self.keys))
            settings.paces, settings.pace_count = pointer_to(self._paces, "float"), len(self.keys)
        return text, settings, text.source(set(self.keys) if len(self.kinds) > 1 else None)

    def keys_named(self, names: list[str], text: Text, has_numbers: bool) -> list[Key]:
        """IDs are all integers or all text if the model's are, whatever form the new data has."""
        new = names[len(self.keys) :]
        are_ints = all(
            name.removeprefix("-").isdecimal() and str(int(name)) == name for name in new
        )
        if are_ints and (self.kinds == {int} or (has_numbers and not self.keys)):
            return [*self.keys, *map(int, new)]
        return [*self.keys, *(new if self.kinds == {str} else text.keys_named(new))]


def _report_of(report: Any, model: Handle) -> dict[str, Any]:
    epochs = report.settings.epochs
    return {
        "settings": record_of(model),
        "device": decode(report.device),
        "vocabulary": report.vocabulary,
        "tokens": report.tokens,
        "tokens_trained": list(report.centres[0:epochs]),
        "loss": list(report.loss[0:epochs]),
        "seconds": {"setup": report.setup_seconds, "train": report.train_seconds},
    }


def train(data: Data, **options: Any) -> Word2Vec:
    """Train as `w2v train` does. Each option is an argument, with `_` in place of `-`.

    `data` is a path, a list of paths, an iterable of lists of words, or any table with
    `__arrow_c_stream__`. A graph may also be a SciPy sparse matrix or one of NetworkX.
    """
    options = with_config(options)
    own_names = ("output", "format", "save_vocab", "report", "force", "quiet")
    output, format_name, vocab_path, report_path, force, quiet = (
        options.pop(name, None) for name in own_names
    )
    outputs: Sequence[FilePath] = (
        [output] if isinstance(output, str | os.PathLike) else output or []
    )
    if not force:
        for path in outputs:
            guard_vectors(path, format_name)
        guard(vocab_path, lib.W2V_FILE_VOCABULARY)
        guard(report_path, lib.W2V_FILE_REPORT)
    start = Start(options.get("init"))
    text, settings, source = start.take(data, options)
    with showing_progress(quiet) as monitor:
        trainer = create("trainer", lib.w2v_trainer_create, settings, monitor)
        try:
            check(lib.w2v_trainer_read(trainer, source))
            corpus = lib.w2v_trainer_corpus(trainer)
            if vocab_path:
                check(lib.w2v_corpus_save_vocab(corpus, encode_path(vocab_path)))
            check(lib.w2v_trainer_run(trainer, lib.W2V_AUTO))
            trained = create("model", lib.w2v_trainer_finish, trainer)
            report = _report_of(lib.w2v_trainer_report(trainer), trained)
            size = lib.w2v_corpus_size(corpus)
        finally:
            ffi.release(trainer)
    content = Content.of(trained, for_training=True)
    content.keys = start.keys_named(content.keys, text, size.has_numbers)
    model = Word2Vec._from_content(content)
    model.report, model.corpus_count, model.corpus_total_words = report, size.lines, size.tokens
    for path in outputs:
        model._saved_content().save(path, format_name)
    if report_path:
        write_bytes(report_path, json.dumps(report, indent=2).encode())
    return model


def read_corpus(data: Data, options: dict[str, Any]) -> tuple[Handle, Handle]:
    """Return the corpus and the settings."""
    options = with_config(options)
    quiet, start = options.pop("quiet", None), Start(options.get("init"))
    _text, settings, source = start.take(data, options)  # the source lives in the text
    with showing_progress(quiet) as monitor:
        return create("corpus", lib.w2v_corpus_create, source, settings, monitor), settings


def estimate(data: Data, **options: Any) -> dict[str, Any]:
    """The memory and time that `train` would take, as `--dry-run` gives them."""
    result = ffi.new("w2v_estimate *")
    check(lib.w2v_estimate_job(*read_corpus(data, options), result))
    return {
        **{name: getattr(result, name) for name in dir(result)},
        "device": decode(result.device),
    }
