"""word2vec on CUDA and CPUs, with gensim's interface."""

from .keyedvectors import KeyedVectors
from .word2vec import LineSentence, Word2Vec

__all__ = ["KeyedVectors", "LineSentence", "Word2Vec"]
