"""Laid out as gensim.models is, so that an import needs only its first word changed."""

from .keyedvectors import KeyedVectors
from .word2vec import LineSentence, Word2Vec

__all__ = ["KeyedVectors", "LineSentence", "Word2Vec"]
