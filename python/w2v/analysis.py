"""The work of the other commands. docs/analysis.md and docs/vectors.md explain it."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._content import INPUT, Content
from ._data import Data
from ._files import readable_path
from ._guard import guard
from ._library import (
    FilePath,
    Floats,
    Handle,
    Watch,
    check,
    create,
    encode,
    encode_path,
    ffi,
    lib,
    own,
    pointer_to,
    view,
)
from ._words import Key, names_of
from .models import KeyedVectors
from .training import read_corpus

Vectors = KeyedVectors | FilePath
Pairs = FilePath | Iterable[tuple[Key, Key]]


def _model_of(vectors: Vectors) -> Handle:
    """A file of counts stays sparse."""
    if not isinstance(vectors, KeyedVectors):
        return create("model", lib.w2v_model_open, encode_path(vectors), {"keeps_sparse": True})
    content = vectors._content()
    content.tables, content.buckets = {INPUT: vectors.vectors}, None
    model = content.assemble()
    check(lib.w2v_model_set_device(model, vectors.device.encode(), lib.W2V_AUTO))
    return model


def _vectors_of(model: Handle, source: Vectors) -> KeyedVectors:
    keys = list(source.index_to_key) if isinstance(source, KeyedVectors) else None
    return KeyedVectors._from_content(Content.of(model, keys))


def _choice(name: str, value: str, choices: list[str]) -> int:
    if value not in choices:
        raise ValueError(f"{name} takes {' or '.join(map(repr, choices))}, not {value!r}")
    return choices.index(value)


def _need(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise ValueError(f"{name} takes a number from {least} to {most}, not {value}")


def cooccur(
    data: Data,
    output: FilePath,
    weight: str = "count",
    smoothing: float = 0.75,
    shift: float = 1,
    **options: Any,
) -> int:
    """Write the word-context matrix as a .mtx file, and return the number of its entries."""
    _need("smoothing", smoothing, 0, 1)
    _need("shift", shift, 1e-9, 1e9)
    weighting = _choice("weight", weight, ["count", "ppmi"]), smoothing, shift
    if not options.pop("force", False):
        guard(output, lib.W2V_FILE_COUNTS)
    corpus, settings = read_corpus(data, {"window_weights": "flat", "sample": 0, **options})
    entries = ffi.new("uint64_t *")
    check(lib.w2v_cooccur_save(corpus, settings, weighting, encode_path(output), entries))
    return int(entries[0])


class Svd(NamedTuple):
    vectors: KeyedVectors  # the rows of u times sigma^sigma_power
    u: Floats
    sigma: Floats
    vt: Floats
    error: float  # the Frobenius norm of what is lost


def svd(
    vectors: Vectors, rank: int, sigma_power: float = 1, iterations: int = 4, seed: int = 1
) -> Svd:
    """Reduce vectors, or the file that `cooccur` wrote."""
    _need("rank", rank, 1, lib.W2V_MAX_RANK)
    _need("iterations", iterations, 0, 1000)
    model, result = _model_of(vectors), own(ffi.new("w2v_svd *"), lib.w2v_svd_clear)
    check(lib.w2v_svd_compute(model, [[rank, iterations, seed]], result))
    reduced = create("model", lib.w2v_svd_vectors, result, model, sigma_power)
    u = view(result.u, result.rows * rank, np.float32, result).reshape(-1, rank)
    vt = view(result.vt, rank * result.columns, np.float32, result).reshape(rank, -1)
    sigma = view(result.sigma, rank, np.float32, result)
    return Svd(_vectors_of(reduced, vectors), u, sigma, vt, result.error)


class Autoencoder:
    """Trained networks, and the mean squared errors on held-out rows: theirs, and the SVD's."""

    def __init__(self, networks: Handle, error: float, svd_error: float) -> None:
        self._networks, self.error, self.svd_error = networks, error, svd_error

    def _convert(self, half: int, vectors: Vectors) -> KeyedVectors:
        out = ffi.new("w2v_model **")
        check(lib.w2v_autoencoder_convert(self._networks, half, _model_of(vectors), out, ffi.NULL))
        return _vectors_of(own(out[0], lib.w2v_model_destroy), vectors)

    def encode(self, vectors: Vectors) -> KeyedVectors:
        return self._convert(lib.W2V_ENCODER, vectors)

    def decode(self, codes: Vectors) -> KeyedVectors:
        return self._convert(lib.W2V_DECODER, codes)

    def save(self, path: FilePath) -> None:
        check(lib.w2v_autoencoder_save(self._networks, encode_path(path)))

    @classmethod
    def load(cls, path: FilePath) -> "Autoencoder":
        return cls(
            create("autoencoder", lib.w2v_autoencoder_load, encode_path(path)), np.nan, np.nan
        )


def autoencode(
    vectors: Vectors,
    code: int,
    hidden: int | None = None,
    epochs: int | None = None,
    lr: float = 0.005,
    seed: int = 1,
) -> Autoencoder:
    _need("code", code, 1, lib.W2V_MAX_RANK)
    _need("hidden", hidden or 1, 1, 16384)
    _need("epochs", epochs or 1, 1, 1_000_000)
    job = [code, hidden or lib.W2V_AUTO, epochs or lib.W2V_AUTO, lr, seed]
    out, result = ffi.new("w2v_autoencoder **"), ffi.new("w2v_autoencode_result *")
    with Watch().monitor() as monitor:
        check(lib.w2v_autoencoder_train(_model_of(vectors), [job], monitor, out, result))
    return Autoencoder(own(out[0], lib.w2v_autoencoder_destroy), result.error, result.svd_error)


class Alignment(NamedTuple):
    vectors: KeyedVectors  # the source's words, in the target's space
    map: Floats  # which multiplies a column vector
    precision: dict[int, float]  # on the test, among so many nearest words by cosine
    csls_precision: dict[int, float]


@contextmanager
def _pairs_file(pairs: Pairs | None) -> Iterator[Any]:
    if pairs is None:
        yield ffi.NULL
        return
    file: Any = pairs
    if isinstance(pairs, Iterable) and not isinstance(pairs, str):
        file = io.BytesIO(encode("".join("\t".join(names_of(list(pair))) + "\n" for pair in pairs)))
    with readable_path(file) as path:
        yield ffi.new("char[]", encode_path(path))


def align(
    source: KeyedVectors,
    target: KeyedVectors,
    pairs: Pairs,
    test: Pairs | None = None,
    method: str = "lstsq",
    unit: bool = False,
) -> Alignment:
    """Map one language's vectors into another's space, by the translations in `pairs`."""
    kind, models = (
        _choice("method", method, ["lstsq", "orthogonal"]),
        (_model_of(source), _model_of(target)),
    )
    result = own(ffi.new("w2v_alignment *"), lib.w2v_alignment_clear)
    with _pairs_file(pairs) as seeds, _pairs_file(test) as held_out:
        check(lib.w2v_align([[*models, seeds, held_out, kind, unit]], result))
    matrix = view(result.map, result.rows * result.columns, np.float32, result)
    scores, depths = result.precision, [] if test is None else result.precision.depths
    return Alignment(
        _vectors_of(own(result.mapped, lambda _: None, result), source),
        matrix.reshape(result.rows, -1),
        dict(zip(depths, scores.cosine, strict=False)),
        dict(zip(depths, scores.csls, strict=False)),
    )


def cluster(vectors: Vectors, clusters: int, rounds: int = 10) -> NDArray[np.uint32]:
    """Each row's class, by word2vec.c's k-means."""
    _need("clusters", clusters, 1, 1e9)
    model = _model_of(vectors)
    labels = np.empty(lib.w2v_model_size(model), np.uint32)
    check(lib.w2v_cluster(model, clusters, rounds, pointer_to(labels, "uint32_t")))
    return labels


def plot(
    vectors: KeyedVectors,
    words: Iterable[Key],
    output: FilePath | None = None,
    perplexity: float | None = None,
    seed: int = 1,
) -> Floats:
    """The words' points on a t-SNE map, which is also drawn if `output` names an .svg or .html."""
    chosen = list(words)
    subset = KeyedVectors(vectors.vector_size)
    subset.add_vectors(chosen, vectors[chosen])
    model, rows = _model_of(subset), np.arange(len(subset))
    points, cosines = np.empty((len(rows), 2), np.float32), np.empty(len(rows), np.float32)
    listed, out = pointer_to(rows, "size_t"), pointer_to(points, "w2v_point")
    perplexity = perplexity or lib.w2v_usual_perplexity(len(rows))
    check(lib.w2v_tsne(model, listed, len(rows), perplexity, seed, out, ffi.new("double *")))
    if output is not None:
        drawn = [model, len(rows), listed, out, pointer_to(cosines, "float")]
        check(lib.w2v_map_save([drawn], encode_path(output)))
    return points[subset._rows(chosen)]
