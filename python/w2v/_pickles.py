"""Reading gensim's pickles without running what they name.

Nothing is imported. Every class and function that a file names becomes an inert record of what it
was given, but for a few containers. NumPy's arrays are rebuilt here from their bytes.
"""

import os
import pickle
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ._files import open_bytes
from ._library import FilePath


class Record:
    """An object of the class, or the result of the function, that `name` names."""

    name: ClassVar[str]
    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: Any, **_: Any) -> "Record":
        record = super().__new__(cls)
        record.arguments = arguments
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state


def _dtype(record: Record) -> np.dtype[Any]:
    dtype: np.dtype[Any] = np.dtype(str(record.arguments[0]))
    if dtype.kind not in "biufUSO":
        raise pickle.UnpicklingError(f"it holds an array of {dtype}")
    return dtype.newbyteorder(">") if record.state[1] == ">" else dtype


def _values(data: Any, record: Record) -> NDArray[Any]:
    dtype = _dtype(record)
    if dtype.kind == "O":
        return np.fromiter(map(value_of, data), object, len(data))
    # Python 2 wrote bytes as a str.
    return np.frombuffer(
        bytearray(data, "latin1") if isinstance(data, str) else bytearray(data), dtype
    )


def value_of(value: Any) -> Any:
    """A NumPy array for the record of one, and any other value as it is."""
    if not isinstance(value, Record) or not value.name.endswith("multiarray._reconstruct"):
        return value
    _, shape, dtype, is_fortran, data = value.state
    return _values(data, dtype).reshape(shape, order="F" if is_fortran else "C")


_BUILDERS: dict[str, Callable[..., Any]] = {
    "set": set,
    "frozenset": frozenset,
    "defaultdict": lambda *_: {},
    "OrderedDict": lambda pairs=(): dict(pairs),
    "encode": lambda text, _: text.encode("latin1"),
    "bytes": lambda: b"",
    "_reconstructor": lambda kind, *_: kind(),
    "scalar": lambda dtype, data: _values(data, dtype).item(),
    "_frombuffer": lambda data, dtype, shape, order: _values(data, dtype).reshape(
        shape, order=order
    ),
}


class _Unpickler(pickle.Unpickler):
    def __init__(self, path: FilePath) -> None:
        super().__init__(open_bytes(path), encoding="latin1")
        self._kinds: dict[str, Any] = {}

    def find_class(self, module_name: str, global_name: str) -> Any:
        name = f"{module_name}.{global_name}"
        if name not in self._kinds:
            build = _BUILDERS.get(global_name)
            # A file can set attributes on what it names, so each gets objects of its own.
            inert = type("Named", (Record,), {"name": name})
            self._kinds[name] = (lambda *arguments: build(*arguments)) if build else inert
        return self._kinds[name]


def is_pickle(path: FilePath) -> bool:
    """A safetensors file may start with the same byte, but has its "{" after eight."""
    head = open_bytes(path).read(9)
    return head[:1] == b"\x80" and head[8:] != b"{"


def _side_array(stem: str, packed: bool, maps: bool) -> Any:
    if packed:
        with np.load(f"{stem}.npz") as archive:
            return archive["val"]
    return np.load(f"{stem}.npy", mmap_mode="c" if maps else None)


def _attributes(record: Record, stem: str, packed: bool, maps: bool) -> dict[str, Any]:
    """Large arrays lie in files of their own, named after the path of attributes to them."""
    found = {name: value_of(value) for name, value in record.state.items()}
    for name in filter(str.isidentifier, found.get("__numpys", [])):
        found[name] = _side_array(f"{stem}.{name}", packed, maps)
    for name in ("wv", "trainables", "vocabulary"):
        if isinstance(found.get(name), Record):
            found[name] = _attributes(found[name], f"{stem}.{name}", packed, maps)
    return found


def read_pickle(path: FilePath, maps: bool = False) -> tuple[str, dict[str, Any]]:
    """Return the name of the saved object's class, and its attributes."""
    stem = os.fspath(path)
    try:
        saved = _Unpickler(path).load()
    except (pickle.UnpicklingError, EOFError, TypeError, AttributeError, IndexError) as error:
        raise ValueError(f"{stem} is a damaged pickle, or not one of gensim's: {error}") from None
    if not isinstance(saved, Record) or not isinstance(saved.state, dict):
        raise ValueError(f"{stem} is a pickle, but not of a gensim model")
    packed = stem.endswith((".gz", ".bz2"))
    return saved.name.rpartition(".")[2], _attributes(saved, stem, packed, maps)
