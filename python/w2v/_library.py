"""Calling the C library: statuses, handles, arrays, settings and progress."""

import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._c import ffi, lib

__all__ = ["ffi", "lib"]

logger = logging.getLogger("w2v")

if duckdb := find_spec("_duckdb"):  # the extra "parquet"
    lib.w2v_offer_duckdb(os.fsencode(duckdb.origin or ""))

FilePath = str | os.PathLike[str]
Floats = NDArray[np.float32]
Handle = Any  # a pointer that releases what it points to when it is collected

_KINDS: dict[int, type[Exception]] = {
    lib.W2V_FAILURE_MEMORY: MemoryError,
    lib.W2V_FAILURE_NOT_FOUND: KeyError,
    lib.W2V_FAILURE_CUT_SHORT: EOFError,
    lib.W2V_FAILURE_NO_WORDS: RuntimeError,
}


def check(status: Any) -> None:
    """Raise a failure. Options are spelt as Python's arguments are."""
    if not status.code:
        return
    message = ffi.string(status.message).decode(errors="replace")
    message = re.sub(r"(?<![^ ])--([a-z-]+)", lambda name: name[1].replace("-", "_"), message)
    if status.kind == lib.W2V_FAILURE_IO:
        raise OSError(status.system_error, message)
    is_input = status.code in (lib.W2V_ERROR_DATA, lib.W2V_ERROR_USAGE)
    raise _KINDS.get(status.kind, ValueError if is_input else RuntimeError)(message)


def own(pointer: Any, destroy: Callable[[Any], None], needs: object = None) -> Handle:
    """`needs` is kept for as long as the handle is."""
    return ffi.gc(pointer, lambda pointer, _needs=needs: destroy(pointer))


def create(kind: str, function: Any, *arguments: Any, needs: object = None) -> Handle:
    """Call a function whose last argument receives a new w2v_KIND."""
    out = ffi.new(f"w2v_{kind} **")
    check(function(*arguments, out))
    return own(out[0], getattr(lib, f"w2v_{kind}_destroy"), needs)


def take_text(function: Any, *arguments: Any) -> str:
    """Call a function whose last argument receives a string to free."""
    out = ffi.new("char **")
    check(function(*arguments, out))
    return decode(own(out[0], lib.free))


def decode(text: Any) -> str:
    return str(ffi.string(text).decode(errors="surrogateescape"))


def encode(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"w2v takes no text with a NUL, such as {text!r}")
    return text.encode(errors="surrogateescape")


def encode_path(path: FilePath) -> bytes:
    """As an absolute path, so that "-" is a file's name."""
    return encode(os.path.abspath(os.fsdecode(path)))


def pointer_to(array: NDArray[Any], kind: str) -> Any:
    """The caller keeps the array alive."""
    return ffi.cast(f"{kind} *", array.ctypes.data)


def view(pointer: Any, count: int, dtype: DTypeLike, owner: object) -> NDArray[Any]:
    """The library's memory as an array, which keeps its owner alive."""
    memory = ffi.buffer(own(pointer, lambda _: None, owner), count * np.dtype(dtype).itemsize)
    return np.frombuffer(memory, dtype)


def as_rows(array: Any) -> Floats:
    """A matrix as the library reads one, which is a copy only if it must be."""
    rows: Floats = np.asarray(array, np.float32)
    if rows.ndim != 2:
        raise ValueError(f"vectors must be a matrix, and these have the shape {rows.shape}")
    fits = rows.strides[1] == 4 and rows.strides[0] >= 4 * rows.shape[1] and rows.flags.aligned
    return rows if fits else rows.copy()


def make_settings(options: Mapping[str, Any], start: Handle = ffi.NULL) -> Handle:
    """Options go by the command's names. `start` is the model to go on from."""
    texts: list[Any] = []
    settings = own(lib.w2v_settings_create(start), lib.w2v_settings_destroy, (texts, start))
    if not settings:
        raise MemoryError
    for name, value in options.items():
        if value is not None:
            text = ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
            texts.append(ffi.new("char[]", encode(text)))
            check(lib.w2v_settings_set(settings, name.encode(), texts[-1]))
    return settings


class Callback:
    """A Python function for C to call. It keeps its exception until C has returned."""

    def __init__(self, signature: str, function: Callable[..., Any]) -> None:
        self._failures: list[BaseException] = []
        keep = self._failures.append
        self.pointer = ffi.callback(signature, function, onerror=lambda _, error, __: keep(error))

    def raise_failure(self) -> None:
        if self._failures:
            failure = self._failures[0]
            self._failures.clear()
            raise failure


class Watch:
    """Logs progress, and stops the work at Ctrl-C, which Python can hear while it is notified."""

    def __init__(self, show: Callable[[Any], None] | None = None) -> None:
        self.loss_sum = 0.0
        self._show = show

    def _notify(self, progress: Any, _: object) -> bool:
        if progress.event == lib.W2V_EVENT_NOTE:
            logger.log(
                logging.WARNING if progress.is_warning else logging.INFO,
                "%s",
                decode(progress.note),
            )
        elif progress.event == lib.W2V_EVENT_EPOCH:
            self.loss_sum = progress.loss_sum
            logger.info("epoch %d/%d: loss %.4f", progress.epoch, progress.epochs, progress.loss)
        if self._show:
            self._show(progress)
        return True

    @contextmanager
    def monitor(self) -> Iterator[Any]:
        callback = Callback("bool (*)(const w2v_progress *, void *)", self._notify)
        try:
            yield ffi.new("w2v_monitor *", [callback.pointer])
        finally:
            callback.raise_failure()
