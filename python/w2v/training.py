"""Training with the command's options and defaults."""

import json
import os
from collections.abc import Sequence
from typing import Any

from ._content import Content, record_of
from ._data import Data, text_from
from ._files import write_bytes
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
)
from ._progress import showing_progress
from ._text import Text
from ._words import are_text
from .models import KeyedVectors, Word2Vec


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


def settings_for(text: Text, options: dict[str, Any]) -> tuple[Handle, Any]:
    """Return the settings, and the text's source. `init` may be a file, a model or vectors."""
    init = options.get("init")
    if init is not None and text.keys and text.weights is None:
        text.options.setdefault("graph", False)  # these are sentences, whatever the model's were
    if not isinstance(init, Word2Vec | KeyedVectors):
        return make_settings({**text.options, **options}), text.source()
    start = init._saved_content().assemble()
    known = (init.wv if isinstance(init, Word2Vec) else init).key_to_index
    return make_settings({**text.options, **options, "init": None}, start), text.source(known)


def _guard(path: FilePath, format_name: Any) -> None:
    """As the command does, lose no file that holds more, or something else."""
    plan, name = ffi.new("w2v_save_plan *"), encode_path(path)
    check(lib.w2v_plan_save(name, format_name, ffi.NULL, plan))
    most = lib.W2V_FILE_MODEL if plan.holds_model else lib.W2V_FILE_VECTORS
    exists = os.path.isfile(path) and os.path.getsize(path) > 0
    if exists and not lib.W2V_FILE_VECTORS <= lib.w2v_file_kind_of(name) <= most:
        raise FileExistsError(f"{path} holds more than this output would; pass force=True")
    os.stat(os.path.dirname(name))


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


def _model_of(trained: Handle, text: Text, init: object, has_numbers: bool) -> Word2Vec:
    content = Content.of(trained, for_training=True)
    content.keys = text.keys_named(content.keys)
    old = init.wv if isinstance(init, Word2Vec) else init
    had_text = isinstance(old, KeyedVectors) and are_text(old.index_to_key)
    if has_numbers and not had_text and all(key.lstrip("-").isdecimal() for key in content.keys):
        content.keys = list(map(int, content.keys))
    if isinstance(old, KeyedVectors) and not had_text:
        content.keys[: len(old)] = old.index_to_key
    return Word2Vec._from_content(content)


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
    for path in outputs if not force else ():
        _guard(path, format_name.encode() if format_name else ffi.NULL)
    text = text_from(data, options)
    settings, source = settings_for(text, options)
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
    model = _model_of(trained, text, options.get("init"), size.has_numbers)
    model.report, model.corpus_count, model.corpus_total_words = report, size.lines, size.tokens
    for path in outputs:
        model._saved_content().save(path, format_name)
    if report_path:
        write_bytes(report_path, json.dumps(report, indent=2).encode())
    return model


def read_corpus(data: Data, options: dict[str, Any]) -> tuple[Handle, Handle]:
    """Return the corpus and the settings."""
    options = with_config(options)
    quiet, text = options.pop("quiet", None), text_from(data, options)
    settings, source = settings_for(text, options)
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
