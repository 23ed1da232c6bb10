"""Means, recommendations and walks. docs/baskets.md and docs/graphs.md explain the last two."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ._data import Data, text_from
from ._library import (
    FilePath,
    Floats,
    Handle,
    check,
    encode,
    encode_path,
    ffi,
    lib,
    make_settings,
    own,
    pointer_to,
    view,
)
from ._progress import showing_progress
from ._words import Key
from .models import KeyedVectors, Word2Vec
from .models._queries import MATCH, Matches
from .training import with_config

Model = Word2Vec | KeyedVectors


def _vectors_of(model: Model) -> KeyedVectors:
    return model.wv if isinstance(model, Word2Vec) else model


def _assembled(model: Model) -> Handle:
    handle = model._content().assemble()
    check(lib.w2v_model_set_device(handle, model.device.encode(), lib.W2V_AUTO))
    return handle


def embed(model: Model, data: Data, **options: Any) -> Floats:
    """A mean vector for each line or record of the data, which is as for `train`."""
    options, vectors = with_config(options), _vectors_of(model)
    quiet, text = options.pop("quiet", None), text_from(data, options)
    settings, source = make_settings({**text.options, **options}), text.source(vectors.key_to_index)
    means = own(ffi.new("w2v_means *"), lib.w2v_means_clear)
    with showing_progress(quiet) as monitor:
        check(lib.w2v_embed(_assembled(vectors), source, settings, monitor, means))
    if not means.rows:
        return np.zeros((0, means.dim), np.float32)
    return view(means.values, means.rows * means.dim, np.float32, means).reshape(means.rows, -1)


def recommend(model: Word2Vec, lines: Iterable[Iterable[Key]], k: int = 10) -> list[Matches]:
    """The likeliest other items for each basket or session. One with no known item gets none."""
    wv, starts, known = model.wv, [0], list[int]()
    for line in lines:
        if isinstance(line, str):
            raise TypeError("each basket must be a list of items, not a str")
        keys = (item if item in wv.key_to_index else wv._folded(item) for item in line)
        known += (wv.key_to_index[key] for key in keys if key in wv.key_to_index)
        starts.append(len(known))
    matches = np.empty((len(starts) - 1, max(min(k, len(wv)), 0)), MATCH)
    arrays = ffi.new("uint64_t[]", starts), ffi.new("uint32_t[]", known)
    out = pointer_to(matches, "w2v_match")
    check(lib.w2v_recommend(_assembled(model), [[len(matches), *arrays]], matches.shape[1], out))
    return [
        [(wv.index_to_key[row], score) for row, score in line if row >= 0]
        for line in matches.tolist()
    ]


def evaluate_next_item(
    model: Model, path: FilePath, k: int = 10, separator: str | None = None
) -> dict[str, dict[str, float]]:
    """How often a line's last item is among the `k` best guesses from those before it.

    The guesses are by "cosine", and for a whole model also by "recommend" and "popularity".
    """
    handle, lines = _assembled(model), own(ffi.new("w2v_lines *"), lib.w2v_lines_clear)
    check(
        lib.w2v_lines_read(
            handle, encode_path(path), encode(separator) if separator else ffi.NULL, lines
        )
    )
    names = ["cosine", "recommend", "popularity"] if hasattr(model, "syn1neg") else ["cosine"]
    results, hits = {}, ffi.new("w2v_hits *")
    for guess, name in enumerate(names):
        check(lib.w2v_evaluate_lines(handle, lines, guess, k, hits))
        asked = max(hits.covered, 1)
        results[name] = {
            "hit_rate": hits.hits / asked,
            "mrr": hits.reciprocal_ranks / asked,
            "coverage": hits.covered / hits.total,
        }
    return results


def walk(graph: Data, output: FilePath, **options: Any) -> None:
    """Write the first epoch's walks as text. The graph and the options are as for `train`."""
    options = {**with_config(options), "graph": True}
    quiet, force, text = (
        options.pop("quiet", None),
        options.pop("force", False),
        text_from(graph, options),
    )
    settings = make_settings({**text.options, **options})
    with showing_progress(quiet) as monitor:
        check(lib.w2v_walks_save(text.source(), settings, monitor, encode_path(output), not force))
