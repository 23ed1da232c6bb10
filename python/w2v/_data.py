"""What `w2v.train` and its like take as a corpus."""

import os
from typing import Any

import numpy as np

from ._library import lib
from ._text import Text
from .models.sentences import text_of

Data = Any  # a path, a list of paths, a table, an iterable of lists of words, or a graph


def _edges(nodes: list[Any], sources: Any, targets: Any, weights: Any) -> Text:
    """The ends are places in `nodes`."""
    text = Text()
    text.keys = nodes
    line_ends = np.full(len(sources), lib.W2V_END_OF_LINE)
    text.ids = np.column_stack([sources, targets, line_ends]).astype(np.uint32).ravel()
    text.weights = None if weights is None else np.ascontiguousarray(weights, np.float64)
    text.options["graph"] = True
    return text


def _matrix(matrix: Any, is_directed: bool) -> Text:
    """A symmetric matrix has each undirected edge twice."""
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"an adjacency matrix must be square, and this is {matrix.shape}")
    entries = matrix.tocoo()
    kept = (entries.row <= entries.col) | (is_directed or (matrix != matrix.T).nnz > 0)
    nodes = list(range(matrix.shape[0]))
    return _edges(nodes, entries.row[kept], entries.col[kept], entries.data[kept])


def _networkx(graph: Any) -> Text:
    places = {node: place for place, node in enumerate(graph)}
    edges = [
        (places[a], places[b], weight) for a, b, weight in graph.edges(data="weight", default=1)
    ]
    text = _edges(list(places), *np.array(edges, float).reshape(-1, 3).T)
    text.options["directed"] = graph.is_directed()
    return text


def _edge_rows(rows: Any) -> Text:
    rows = rows.tolist() if isinstance(rows, np.ndarray) else list(rows)
    widths = {len(row) for row in rows}
    if widths not in ({2}, {3}):
        raise ValueError("edges must all be (source, target), or all (source, target, weight)")
    text = Text(sentences=(row[:2] for row in rows))
    text.keys = [int(k) if isinstance(k, float) and k.is_integer() else k for k in text.keys]
    text.weights = np.array([row[2] for row in rows], np.float64) if widths == {3} else None
    return text


def _table(table: Any, options: dict[str, Any]) -> Text:
    """pandas would convert every column, and fail on one of mixed types that is not even wanted."""
    named = [options.get(name) for name in ("field", "group", "item", "order")]
    wanted = {str(name).lower() for name in named if name} or {"text"}
    if hasattr(table, "loc") and table.ndim == 2 and not options.get("graph"):
        chosen = [name for name in table.columns if str(name).lower() in wanted]
        table = table[chosen] if len(chosen) >= len(wanted) else table
    text = Text()
    text.table = table
    return text


def text_from(data: Data, options: dict[str, Any]) -> Text:
    paths = [data] if isinstance(data, str | os.PathLike) else data
    if isinstance(paths, list | tuple) and paths and isinstance(paths[0], str | os.PathLike):
        return Text(paths)
    if hasattr(data, "with_format"):  # Hugging Face's Dataset
        data = data.with_format("arrow")[:]
    if hasattr(data, "to_frame") and any(isinstance(value, str) for value in data.head(100)):
        data = data.to_frame(options.get("field") or "text")
    if hasattr(data, "__arrow_c_stream__"):
        return _table(data, options)
    if hasattr(data, "tocoo"):
        return _matrix(data, bool(options.get("directed")))
    if hasattr(data, "is_directed"):
        return _networkx(data)
    return _edge_rows(data) if options.get("graph") else text_of(data)
