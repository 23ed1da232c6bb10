"""word2vec on CUDA and CPUs. `w2v.models` has gensim's interface, and `w2v.train` the command's."""

from ._library import decode, lib
from .analysis import align, autoencode, cluster, cooccur, plot, svd
from .lines import embed, evaluate_next_item, recommend, walk
from .models import FastText, KeyedVectors, LineSentence, Phrases, Word2Vec
from .training import estimate, train

__version__ = decode(lib.w2v_version())
__all__ = [
    "FastText",
    "KeyedVectors",
    "LineSentence",
    "Phrases",
    "Word2Vec",
    "align",
    "autoencode",
    "cluster",
    "cooccur",
    "embed",
    "estimate",
    "evaluate_next_item",
    "plot",
    "recommend",
    "svd",
    "train",
    "walk",
]
