"""libw2v.so, and the structs of w2v.h that the package uses."""

import ctypes
import logging
import os
import threading
from collections.abc import Callable
from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_size_t,
    c_void_p,
)
from pathlib import Path
from typing import Any

library = ctypes.CDLL(os.environ.get("W2V_LIBRARY") or str(Path(__file__).with_name("libw2v.so")))
logger = logging.getLogger("w2v")

FilePath = str | os.PathLike[str]
END_OF_LINE = 2**32 - 1
ERROR_DATA, ERROR_USAGE = 1, 2
EVENT_NOTE, EVENT_EPOCH = 0, 3


def _struct(name: str, /, **fields: Any) -> Any:
    return type(name, (Structure,), {"_fields_": list(fields.items())})


Status = _struct("Status", code=c_int, message=c_char * 500, kind=c_int, system_error=c_int)
Progress = _struct(
    "Progress",
    event=c_int,
    note=c_char_p,
    fraction=c_double,
    first_fraction=c_double,
    words=ctypes.c_uint64,
    seconds=c_double,
    epoch=c_int,
    epochs=c_int,
    loss=c_double,
    loss_sum=c_double,
)
Notify = ctypes.CFUNCTYPE(c_bool, POINTER(Progress), c_void_p)
Monitor = _struct("Monitor", notify=Notify, context=c_void_p)
Tokens = _struct(
    "Tokens", words=POINTER(c_char_p), word_count=c_size_t, ids=c_void_p, id_count=c_size_t
)
Arrays = _struct(
    "Arrays",
    words=c_void_p,
    words_bytes=c_size_t,
    counts=POINTER(ctypes.c_uint64),
    vectors=c_void_p,
    stride=c_size_t,
    has_subwords=c_bool,
)
Size = _struct("Size", lines=ctypes.c_uint64, tokens=ctypes.c_uint64, known_tokens=ctypes.c_uint64)
Match = _struct("Match", row=c_size_t, score=c_float)
Query = _struct(
    "Query",
    plus=POINTER(c_char_p),
    plus_count=c_size_t,
    minus=POINTER(c_char_p),
    minus_count=c_size_t,
    vector=c_void_p,
    method=c_int,
    restrict_rows=c_size_t,
)
Section = _struct("Section", name=c_char * 96, total=c_size_t, covered=c_size_t, correct=c_size_t)
Answer = _struct("Answer", rows=c_size_t * 4, section=c_size_t, correct=c_bool)
Evaluation = _struct(
    "Evaluation",
    analogies=c_bool,
    all=Section,
    sections=POINTER(Section),
    section_count=c_size_t,
    spearman=c_double,
    pearson=c_double,
    spearman_p=c_double,
    pearson_p=c_double,
    answers=POINTER(Answer),
)


def call(name: str, result: Any, *arguments: Any) -> Any:
    """Call w2v_NAME. With no prototypes, arguments must be ctypes values, bytes or None."""
    function = getattr(library, f"w2v_{name}")
    function.restype = result
    return function(*arguments)


def check(name: str, *arguments: Any, bad_data: type[Exception] = ValueError) -> None:
    status = call(name, Status, *arguments)
    if status.code:
        kind = {ERROR_DATA: bad_data, ERROR_USAGE: ValueError}.get(status.code, RuntimeError)
        message = status.message.decode(errors="replace")
        raise (OSError if status.system_error else kind)(message)


class Handle:
    """Owns a pointer that w2v_KIND_destroy releases."""

    def __init__(self, kind: str, *needs: object) -> None:
        self._as_parameter_ = c_void_p()
        self.out = ctypes.byref(self._as_parameter_)
        self._destroy = getattr(library, f"w2v_{kind}_destroy")
        self._needs = needs

    def __del__(self) -> None:
        self._destroy(self._as_parameter_)


def encode(word: str) -> bytes:
    if not isinstance(word, str):
        raise TypeError(f"a word must be a str, not {type(word).__name__}")
    if "\0" in word:
        raise ValueError(f"a word cannot hold NUL: {word!r}")
    return word.encode(errors="surrogateescape")


def encode_all(words: list[str]) -> Any:
    return (c_char_p * len(words))(*map(encode, words))


def encode_path(path: FilePath) -> bytes:
    """As an absolute path, so that "-" is a file's name."""
    return os.fsencode(os.path.abspath(path))


def run_interruptibly(work: Callable[[Any], None]) -> None:
    """Run `work(monitor)` on a thread, which leaves this one free to hear Ctrl-C and stop it."""
    stop, finished = threading.Event(), threading.Event()
    failures: list[Exception] = []

    def notify(pointer: Any, _: object) -> bool:
        progress = pointer.contents
        if progress.event == EVENT_NOTE:
            logger.info("%s", progress.note.decode(errors="replace"))
        elif progress.event == EVENT_EPOCH:
            logger.info("epoch %d/%d: loss %.4f", progress.epoch, progress.epochs, progress.loss)
        return not stop.is_set()

    def run() -> None:
        try:
            work(ctypes.byref(Monitor(Notify(notify), None)))
        except Exception as failure:
            failures.append(failure)
        finally:
            finished.set()

    try:
        threading.Thread(target=run).start()
        finished.wait()
    finally:
        stop.set()
    if failures:
        raise failures[0]
