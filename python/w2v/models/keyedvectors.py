"""Keys and their vectors: files and scores."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from .._content import INPUT, NGRAMS, Content
from .._files import (
    File,
    as_utf8,
    open_bytes,
    readable_path,
    without_first_line,
    writable_path,
    write_bytes,
)
from .._gensim import read_gensim
from .._library import Floats, check, decode, encode, encode_path, ffi, lib
from .._pickles import is_pickle
from .._words import Key, names_of
from ._queries import Queries
from ._store import REAL

__all__ = ["REAL", "KeyedVectors", "load_word2vec_format", "pseudorandom_weak_vector"]

Vectors = TypeVar("Vectors", bound="KeyedVectors")


class Correlation(NamedTuple):
    statistic: float
    pvalue: float


def read_content(file: File, mmap: str | None = None) -> Content:
    """Read any file that the command reads, or one that gensim saved."""
    if mmap not in (None, "r", "c"):
        raise ValueError(f"mmap takes 'r' or 'c', not {mmap!r}; changes reach a file by `save`")
    with readable_path(file) as path:
        maps = mmap is not None
        content = read_gensim(path, maps) if is_pickle(path) else Content.open(path, maps=maps)
    for table in content.tables.values():
        table.flags.writeable = mmap != "r"
    return content


class KeyedVectors(Queries):
    """gensim's class of that name."""

    # ---- Whole files ----

    @classmethod
    def _from_content(cls: type[Vectors], content: Content) -> Vectors:
        if NGRAMS in content.tables and cls is KeyedVectors:
            from .fasttext import FastTextKeyedVectors

            cls = FastTextKeyedVectors  # type: ignore[assignment]
        vectors = cls(content.tables[INPUT].shape[1])
        vectors._set_keys(content.keys)
        vectors._take(content)
        vectors.vectors = vectors.vectors.astype(content.note.get("dtype", REAL), copy=False)
        vectors.expandos["count"] = content.counts
        for name, values in content.note.get("expandos", {}).items():
            is_number = all(isinstance(value, int | float | np.number) for value in values)
            vectors.expandos[name] = np.array(values) if is_number else np.fromiter(values, object)
        for name, lock in content.note.get("locks", {}).items():
            if name.endswith("_lockf"):
                setattr(vectors, name, np.array(lock, REAL))
        return vectors

    def _saved_content(self) -> Content:
        content = self._content()
        note = {
            "expandos": {name: values for name, values in self.expandos.items() if name != "count"},
            "locks": {
                k: v for k, v in vars(self).items() if k.endswith("_lockf") and np.any(v != 1)
            },
            "dtype": self.vectors.dtype == np.float16 and "float16",
        }
        content.note = {name: value for name, value in note.items() if value}
        return content

    @classmethod
    def load(cls: type[Vectors], fname: File, mmap: str | None = None) -> Vectors:
        """Read any vector file or model: ours, gensim's or fastText's."""
        return cls._from_content(read_content(fname, mmap))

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

    # ---- word2vec's formats ----

    @classmethod
    def load_word2vec_format(
        cls: type[Vectors],
        fname: File,
        fvocab: File | None = None,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "surrogateescape",
        limit: int | None = None,
        datatype: DTypeLike = REAL,
        no_header: bool = False,
    ) -> Vectors:
        """The content tells the format, so a wrong `binary` or `no_header` does no harm."""
        with readable_path(fname) as path:
            content = Content.open(path, limit or 0, decoding=(encoding, unicode_errors))
        vectors = cls._from_content(content)
        vectors.vectors = vectors.vectors.astype(datatype, copy=False)
        if unicode_errors in ("ignore", "replace"):  # which can make two words the same
            first_rows = dict(
                zip(reversed(content.keys), reversed(range(len(vectors))), strict=True)
            )
            vectors._reorder(np.sort(list(first_rows.values())))
        if fvocab is not None:
            with readable_path(fvocab) as path:
                lines = io.TextIOWrapper(open_bytes(path), encoding, unicode_errors)
                counts = dict(line.rsplit(None, 1) for line in lines if line.strip())
            vectors.expandos["count"] = np.array(
                [int(counts.get(k, 0)) for k in vectors.index_to_key]
            )
        elif not content.counts.any():  # gensim then counts down, which keeps the order
            vectors.expandos["count"] = np.arange(len(vectors), 0, -1)
        return vectors

    def save_word2vec_format(
        self,
        fname: File,
        fvocab: File | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """Rows are written by falling `sort_attr`, if the keys have it."""
        content = self._content()
        names, vectors = names_of(content.keys), content.tables[INPUT]
        values = self.expandos.get(sort_attr)
        if values is None and fvocab is not None:
            raise ValueError(f"fvocab needs the attribute {sort_attr!r}, which the keys lack")
        if values is not None and np.any(values[1:] > values[:-1]):
            order = np.argsort(-values, kind="stable")
            names, vectors, values = [names[row] for row in order], vectors[order], values[order]
        content = Content([prefix + name for name in names], content.counts, {INPUT: vectors})
        own_header = write_header and total_vec is not None
        if own_header:
            write_bytes(fname, f"{total_vec} {vectors.shape[1]}\n".encode(), append)
        target = writable_path if write_header and not own_header else without_first_line
        with target(fname, append or own_header) as path:
            content.save(path, "binary" if binary else "text", keeps_note=False)
        if fvocab is not None and values is not None:
            lines = (f"{name} {value}\n" for name, value in zip(content.keys, values, strict=True))
            write_bytes(fvocab, encode("".join(lines)), append)

    def intersect_word2vec_format(
        self,
        fname: File,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "surrogateescape",
    ) -> None:
        """Take the file's vectors of the keys that are here. They go on learning at `lockf`."""
        other = KeyedVectors.load_word2vec_format(fname, None, binary, encoding, unicode_errors)
        if other.vector_size != self.vector_size:
            raise ValueError(f"the file has {other.vector_size} dimensions, not {self.vector_size}")
        shared = [key for key in other.index_to_key if key in self.key_to_index]
        self.vectors[self._rows(shared)] = other[shared]
        self.vectors_lockf = np.resize(self.vectors_lockf, len(self))
        self.vectors_lockf[self._rows(shared)] = lockf

    def vectors_for_all(
        self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> "KeyedVectors":
        known = self if allow_inference else self.key_to_index
        chosen = [key for key in dict.fromkeys(keys) if key in known]
        result = KeyedVectors(self.vector_size, dtype=self.vectors.dtype)
        result.add_vectors(chosen, self[chosen])
        rows = np.array([self.get_index(key, len(self)) for key in chosen], np.intp)
        for name, values in self.expandos.items():
            padded = np.append(values, np.zeros(1, values.dtype))
            if copy_vecattrs or name == "count":
                result.expandos[name] = padded[rows] if copy_vecattrs else np.zeros_like(rows)
        return result

    # ---- Scores ----

    @contextmanager
    def _evaluation(
        self, file: File, encoding: str, rules: list[Any], analogies: bool
    ) -> Iterator[Any]:
        content = self._content()
        content.tables = {INPUT: self.vectors}
        model, result = content.assemble(), ffi.new("w2v_evaluation *")
        check(lib.w2v_model_set_device(model, self.device.encode(), lib.W2V_AUTO))
        try:
            with as_utf8(file, encoding) as path:
                check(lib.w2v_evaluate_by(model, encode_path(path), rules, result))
            if result.analogies != analogies:
                raise ValueError(f"{file} holds {'analogies' if result.analogies else 'pairs'}")
            yield result
        finally:
            lib.w2v_evaluation_clear(result)

    def evaluate_word_analogies(
        self,
        analogies: File,
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
    ) -> tuple[float, list[dict[str, Any]]]:
        """As in gensim, `most_similar` answers whatever `similarity_function` says."""
        rules = [restrict_vocab or 0, not case_insensitive]
        with self._evaluation(analogies, "utf8", rules, analogies=True) as result:
            names = [decode(result.sections[i].name) for i in range(result.section_count)]
            sections: list[dict[str, Any]] = [
                {"section": name, "correct": [], "incorrect": []}
                for name in [*names, "Total accuracy"]
            ]
            for answer in result.answers[0 : result.all.covered]:
                words = [str(self.index_to_key[row]) for row in answer.rows]
                shown = tuple(map(str.upper, words) if case_insensitive else words)
                for index in {min(answer.section, len(names)), len(names)}:
                    sections[index]["correct" if answer.correct else "incorrect"].append(shown)
            asked = result.all.total if dummy4unknown else result.all.covered
            return result.all.correct / max(asked, 1), sections

    def evaluate_word_pairs(
        self,
        pairs: File,
        delimiter: str = "\t",
        encoding: str = "utf8",
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Correlation, Correlation, float]:
        """Return Pearson's and Spearman's correlation, and the percentage of unknown pairs.

        The content tells the delimiter, which is a tab, a comma, a semicolon or a space.
        """
        rules = [restrict_vocab or 0, not case_insensitive, bool(dummy4unknown)]
        with self._evaluation(pairs, encoding, rules, analogies=False) as result:
            if result.all.covered == 0:
                raise ValueError(f"no pair of {pairs} has two known words")
            return (
                Correlation(result.pearson, result.pearson_p),
                Correlation(result.spearman, result.spearman_p),
                100 * (1 - result.all.covered / result.all.total),
            )


load_word2vec_format = KeyedVectors.load_word2vec_format


def pseudorandom_weak_vector(
    size: int, seed_string: str | None = None, hashfxn: Callable[[str], int] = hash
) -> Floats:
    """A small random vector, which the string decides if there is one."""
    seed = hashfxn(seed_string) % 2**32 if seed_string else None
    return (np.random.default_rng(seed).random(size, REAL) - REAL(0.5)) / REAL(size)


def _from_bytes(content: bytes) -> KeyedVectors:
    """Pickles of version 0.2.0 name this function."""
    whole = read_content(io.BytesIO(content))
    vectors = KeyedVectors._from_content(whole)
    vars(vectors)["_unpickled"] = whole
    return vectors
