"""A model as Python's lists and arrays, on its way to or from the library."""

import json
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._files import File, writable_path
from ._library import (
    FilePath,
    Floats,
    Handle,
    as_rows,
    check,
    create,
    decode,
    encode_path,
    ffi,
    lib,
    pointer_to,
    take_text,
    view,
)
from ._words import Key, Words, are_text, key_named, names_of, plain, read_words

INPUT, OUTPUT, NODES, OWN, NGRAMS = (
    lib.W2V_INPUT,
    lib.W2V_OUTPUT,
    lib.W2V_NODES,
    lib.W2V_OWN,
    lib.W2V_NGRAMS,
)


@dataclass(eq=False)
class Content:
    keys: list[Key]
    counts: NDArray[np.int64]
    tables: dict[int, Floats]  # as in gensim, NODES has a spare last row
    record: dict[str, Any] = field(default_factory=dict)  # the settings, by the command's names
    note: dict[str, Any] = field(default_factory=dict)  # what only Python knows of
    buckets: NDArray[np.uint32] | None = None
    tree_counts: NDArray[np.uint64] | None = None

    @classmethod
    def open(
        cls, path: FilePath, limit: int = 0, maps: bool = False, decoding: tuple[str, ...] = ()
    ) -> "Content":
        options = {"limit": limit, "maps": maps}
        model = create("model", lib.w2v_model_open, encode_path(path), options)
        if doubt := lib.w2v_model_doubt(model):
            warnings.warn(f"{path}: {decode(doubt)}", stacklevel=3)
        return cls.of(model, decoding=decoding)

    @classmethod
    def of(
        cls,
        model: Handle,
        keys: list[Key] | None = None,
        decoding: tuple[str, ...] = (),
        for_training: bool = False,
    ) -> "Content":
        """The tables are views. `keys` stand for the words, if they are given."""
        parts = lib.w2v_model_content(model)
        words, counts = read_words(parts.words, *decoding)
        content = cls(words if keys is None else keys, counts, {}, record_of(model))
        content._read_note(renames=keys is None)
        for kind, table in enumerate(parts.tables):
            if table.values:
                rows = table.rows + (kind == NODES and for_training)
                values = view(table.values, rows * parts.stride, np.float32, model)
                content.tables[kind] = values.reshape(rows, parts.stride)[:, : parts.dim]
        if NODES in content.tables and not for_training:
            content.tables[NODES] = np.pad(content.tables[NODES], [(0, 1), (0, 0)])
        if parts.buckets and NGRAMS in content.tables:
            content.buckets = view(parts.buckets, len(content.tables[NGRAMS]), np.uint32, model)
        if parts.tree_counts:
            content.tree_counts = view(parts.tree_counts, len(words), np.uint64, model)
        return content

    def _read_note(self, renames: bool) -> None:
        note = self.record.get("note", "")
        if not note.startswith('{"'):  # it is another program's
            return
        self.note = json.loads(self.record.pop("note"))
        rows = self.note.pop("literal_keys", [])
        for row in range(len(self.keys)) if rows == "all" else rows:
            if renames and row < len(self.keys):
                self.keys[row] = key_named(self.keys[row])

    def assemble(self) -> Handle:
        """The library's model borrows the tables, unless they must be converted."""
        tables = {kind: as_rows(rows) for kind, rows in self.tables.items()}
        if NODES in tables:
            tables[NODES] = tables[NODES][:-1]
        if len({rows.strides for rows in tables.values()}) > 1:
            tables = {kind: np.ascontiguousarray(rows) for kind, rows in tables.items()}
        widths = {rows.shape[1] for rows in tables.values()}
        if len(widths) > 1:
            raise ValueError(f"a model's tables must be equally wide, and not {sorted(widths)}")
        words = Words(names_of(self.keys), self.counts)
        stride = max(rows.strides[0] // 4 for rows in tables.values())
        parts = ffi.new("w2v_content *", [words.struct, widths.pop(), stride])
        for kind, rows in tables.items():
            parts.tables[kind] = (pointer_to(rows, "float"), len(rows))
        if self.buckets is not None:
            parts.buckets = pointer_to(self.buckets, "uint32_t")
        if self.tree_counts is not None and len(self.tree_counts) == len(self.keys):
            parts.tree_counts = pointer_to(self.tree_counts, "uint64_t")
        record = json.dumps(self.record, default=plain).encode()
        return create("model", lib.w2v_model_assemble, parts, record, needs=tables)

    def save(self, file: File, format_name: str | None, keeps_note: bool = True) -> None:
        model = self.assemble()
        note = {**self.note, **self._list_literal_keys()} if keeps_note else {}
        if note:
            check(lib.w2v_model_set_note(model, json.dumps(note, default=_listed).encode()))
        with writable_path(file) as path:
            name = format_name.encode() if format_name else ffi.NULL
            check(lib.w2v_model_save_format(model, encode_path(path), name))

    def _list_literal_keys(self) -> dict[str, Any]:
        if are_text(self.keys):
            return {}
        rows = [row for row, key in enumerate(self.keys) if not isinstance(key, str)]
        for key in (plain(self.keys[row]) for row in rows):
            try:
                key_named(repr(key))
            except (ValueError, SyntaxError):
                raise TypeError(f"the key {key!r} cannot be saved; pickle the model") from None
        return {"literal_keys": "all" if len(rows) == len(self.keys) else rows}


def _listed(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"an attribute of type {type(value).__name__} cannot be saved; use pickle")


def record_of(model: Handle) -> dict[str, Any]:
    return json.loads(take_text(lib.w2v_model_copy_record, model)) or {}
