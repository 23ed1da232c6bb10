"""The part of Word2Vec that keeps Python's arrays and the library's model the same memory.

A user may replace any array or key. The library's model is then laid out anew from them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._content import INPUT, NGRAMS, NODES, OUTPUT, Content
from .._library import Floats, Handle, create, ffi, lib, make_settings
from .._words import Key, Words, names_of
from ._parameters import Parameters
from ._store import resized

_ATTRIBUTES = {OUTPUT: "syn1neg", NODES: "syn1"}


@dataclass
class LaidOut:
    """A model that the library can train in place."""

    model: Handle
    content: Content  # its tables are views, and its keys a copy
    loss: str
    updater: Handle = None
    updater_options: dict[str, Any] | None = None


class Weights(Parameters):
    syn1neg: Floats
    syn1: Floats
    _laid_out: LaidOut | None = None
    _output_keys: list[Key] | None = None  # those that the rows of `syn1neg` stand for
    _tree_counts: NDArray[np.uint64] | None = None

    def _tables(self) -> dict[int, Floats]:
        own = {kind: vars(self)[name] for kind, name in _ATTRIBUTES.items() if name in vars(self)}
        return {**self.wv._tables(), **own}

    def _content(self, content: Content | None = None) -> Content:
        """Output rows follow their keys, if those have changed, and the tree is then dropped."""
        content = content or self.wv._content()
        content.tables.update(self._tables())
        content.tree_counts = self._tree_counts
        old_keys = self._output_keys
        if old_keys is not None and old_keys != content.keys:
            content.tables.pop(NODES, None)
            if OUTPUT in content.tables and len(self.syn1neg) == len(old_keys):
                rows = dict(zip(old_keys, range(len(old_keys)), strict=True))
                padded = resized(self.syn1neg, len(old_keys) + 1)
                content.tables[OUTPUT] = padded[[rows.get(key, -1) for key in content.keys]]
        if OUTPUT not in content.tables and NODES not in content.tables:
            content.record.pop("offset", None)
        return content

    def _show(self, content: Content) -> None:
        self.wv._take(content)
        self._tree_counts = content.tree_counts
        for kind, name in _ATTRIBUTES.items():
            vars(self).pop(name, None)
            if kind in content.tables:
                setattr(self, name, content.tables[kind])

    def _lay_out(self, keys: list[Key], counts: NDArray[Any], fresh: bool = False) -> LaidOut:
        """Rows are new and random, but those of the present keys, unless the model is `fresh`."""
        start = ffi.NULL if fresh else self._content().assemble()
        options = {**self._splitting(), **self._options(), "keep_vocab": not fresh}
        words = Words(names_of(keys), np.maximum(counts, 1))
        model = create("model", lib.w2v_model_create, words.struct, make_settings(options, start))
        content = Content.of(model, list(keys), for_training=True)
        if keys is not self.wv.index_to_key:
            self.wv._set_keys(keys)
        content.counts.flags.writeable = False  # so that a change is a new array
        self.wv.expandos["count"] = content.counts
        self.wv.allocate_vecattrs()
        self._show(content)
        self._output_keys = content.keys
        self._laid_out = LaidOut(model, content, self._loss())
        return self._laid_out

    def _splitting(self) -> dict[str, Any]:
        """A model of the command goes on splitting files as it began."""
        return {name: self.wv._record.get(name) for name in ("tokenize", "separator")}

    def _as_laid_out(self) -> LaidOut | None:
        """None if an array has been replaced. This takes no time, as it compares no key."""
        laid_out, tables = self._laid_out, self._tables()
        if not laid_out or laid_out.loss != self._loss():
            return None
        content = laid_out.content
        same = all(tables.get(kind) is rows for kind, rows in content.tables.items())
        same = same and self.wv.expandos.get("count") is content.counts
        return laid_out if same and len(self.wv) == len(content.keys) else None

    def _for_training(self) -> LaidOut:
        laid_out = self._as_laid_out()
        if laid_out and laid_out.content.keys == self.wv.index_to_key:
            return laid_out
        return self._lay_out(self.wv.index_to_key, self.wv._content().counts)

    def _write_back(self, laid_out: LaidOut) -> None:
        """Give a run in progress the arrays that a callback has replaced."""
        content, tables = laid_out.content, self._tables()
        if self._laid_out is not laid_out or content.keys != self.wv.index_to_key:
            raise RuntimeError("a callback cannot change the vocabulary")
        for kind, rows in content.tables.items():
            if tables[kind] is not rows:
                rows[:] = tables[kind][content.buckets] if kind == NGRAMS else tables[kind]
        self._show(content)

    def _paces(self, laid_out: LaidOut) -> Floats:
        """Each input row's share of the rate. As in gensim, a short lock is repeated."""
        return repeated(self.wv.vectors_lockf, len(laid_out.content.tables[INPUT]))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_laid_out": None, "_generated": None, "_scan": None}


def repeated(lock: Any, rows: int) -> Floats:
    paces: Floats = np.ascontiguousarray(lock, np.float32).reshape(-1)
    return paces if len(paces) == rows else np.resize(paces, rows)
