"""Files, given by name or as open objects, and compressed or not."""

import io
import mmap
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ._library import FilePath, check, create, encode_path, ffi, lib

File = FilePath | IO[Any]


class _Decompressed(io.RawIOBase):
    def __init__(self, path: FilePath) -> None:
        self._input = create("input", lib.w2v_input_create, encode_path(path))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        got = ffi.new("size_t *")
        check(lib.w2v_input_read(self._input, ffi.from_buffer(buffer), len(buffer), got))
        return int(got[0])


def open_bytes(path: FilePath) -> IO[bytes]:
    """The content tells whether it is compressed."""
    return io.BufferedReader(_Decompressed(path), 1 << 16)


@contextmanager
def _scratch(name: str = "file") -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, name)


@contextmanager
def readable_path(file: File) -> Iterator[FilePath]:
    """An open file is copied, so that the library can read it by name."""
    if isinstance(file, str | os.PathLike):
        yield file
        return
    with _scratch() as path:
        with open(path, "w" if isinstance(file, io.TextIOBase) else "wb") as copy:
            shutil.copyfileobj(file, copy)
        yield path


@contextmanager
def writable_path(file: File, append: bool = False) -> Iterator[FilePath]:
    """What is written to the path ends up in `file`. Compressed streams may follow each other."""
    if not isinstance(file, str | os.PathLike):
        with _scratch() as path:
            yield path
            with open(path, "r" if isinstance(file, io.TextIOBase) else "rb") as written:
                shutil.copyfileobj(written, file)
    elif append:
        with _scratch(Path(file).name) as path:
            yield path
            with open(path, "rb") as written, open(file, "ab") as target:
                shutil.copyfileobj(written, target)
    else:
        yield file


def write_bytes(file: File, data: Any, append: bool = False) -> None:
    with writable_path(file, append) as path, ffi.from_buffer(data) as start:
        check(lib.w2v_file_write(encode_path(path), start, len(data)))


@contextmanager
def without_first_line(file: File, append: bool = False) -> Iterator[FilePath]:
    """As `writable_path`, but the first line is left out."""
    with _scratch() as path:
        yield path
        with open(path, "rb") as written:
            whole = mmap.mmap(written.fileno(), 0, access=mmap.ACCESS_READ)
        write_bytes(file, memoryview(whole)[whole.find(b"\n") + 1 :], append)


@contextmanager
def as_utf8(file: File, encoding: str) -> Iterator[FilePath]:
    with readable_path(file) as path:
        if encoding.lower().replace("-", "") == "utf8":
            yield path
            return
        with readable_path(io.BytesIO(open_bytes(path).read().decode(encoding).encode())) as copy:
            yield copy
