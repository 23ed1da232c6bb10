"""word2vec on CUDA and CPUs, with gensim's interface."""

from .models import KeyedVectors, LineSentence, Word2Vec

__all__ = ["KeyedVectors", "LineSentence", "Word2Vec"]
