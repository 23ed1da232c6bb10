"""The content of a model that gensim saved."""

from typing import Any

import numpy as np

from ._content import INPUT, NGRAMS, NODES, OUTPUT, OWN, Content
from ._library import FilePath
from ._pickles import read_pickle, value_of
from ._tree import Tree

Saved = dict[str, Any]

# Before version 4, gensim had other names for these.
_OLD_NAMES = {
    "index2word": "index_to_key",
    "syn0": "vectors",
    "syn0_vocab": "vectors_vocab",
    "syn0_ngrams": "vectors_ngrams",
    "iter": "epochs",
}


def _renamed(saved: Saved) -> Saved:
    given = {name: value for name, value in saved.items() if value is not None}
    return {**{new: given[old] for old, new in _OLD_NAMES.items() if old in given}, **given}


def _word_attributes(vectors: Saved) -> dict[str, Any]:
    """Before version 4, each word had an object that held them."""
    if "expandos" in vectors:
        size = len(vectors["index_to_key"])
        return {name: value_of(values)[:size] for name, values in vectors["expandos"].items()}
    words = [vectors["vocab"][key].state for key in vectors["index_to_key"]]
    names = [name for name in ("count", "code", "point") if name in words[0]]
    return {name: [value_of(word[name]) for word in words] for name in names}


def _take_subwords(vectors: Saved, content: Content) -> None:
    ngrams = vectors["vectors_ngrams"]
    if not vectors.get("compatible_hash") or len(ngrams) != vectors.get("bucket"):
        raise ValueError("this FastText model predates gensim 3.7; save it again with gensim 4")
    if len(ngrams) == 0:
        content.tables = {INPUT: vectors["vectors_vocab"]}
        return
    content.record["subwords"] = f"{max(vectors['min_n'], 1)},{vectors['max_n']}"
    content.record["buckets"] = len(ngrams)
    content.tables = {OWN: vectors["vectors_vocab"], NGRAMS: ngrams}
    content.tables[INPUT] = Content.of(content.assemble()).tables[INPUT]


def read_gensim(path: FilePath, maps: bool) -> Content:
    kind, saved = read_pickle(path, maps)
    model = _renamed({**saved.get("vocabulary", {}), **saved.get("trainables", {}), **saved})
    vectors = _renamed(saved.get("wv", saved))
    if "index_to_key" not in vectors:
        raise ValueError(f"{path} holds gensim's {kind}, which has no word vectors")
    keys, attributes = vectors["index_to_key"], _word_attributes(vectors)
    counts = np.array(attributes.pop("count", np.zeros(len(keys))), np.int64)
    content = Content(keys, counts, {INPUT: vectors.get("vectors", np.zeros(0))}, {"offset": 0})
    if "vectors_ngrams" in vectors:
        _take_subwords(vectors, content)
    if "syn1neg" in model:
        content.tables[OUTPUT] = model["syn1neg"]
    if "syn1" in model:
        theirs = Tree.from_paths(attributes["point"], attributes["code"])
        content.tables[NODES] = Tree.from_counts(counts).take_weights(theirs, model["syn1"])
    for name in ("sample_int", "code", "point"):  # which only gensim's training reads
        attributes.pop(name, None)
    locks = {name: lock for name, lock in vectors.items() if name.endswith("_lockf")}
    content.note = {"expandos": attributes, "locks": locks}
    if "sg" in model:
        simple = {k: v for k, v in model.items() if isinstance(v, bool | int | float | str)}
        content.note["parameters"] = {"corpus_total_words": None, **simple}
    return content
