"""Laid out as gensim.models is, so that an import needs only its first word changed."""

from . import callbacks
from .fasttext import FastText
from .keyedvectors import KeyedVectors
from .phrases import Phrases
from .word2vec import LineSentence, Word2Vec

__all__ = ["FastText", "KeyedVectors", "LineSentence", "Phrases", "Word2Vec", "callbacks"]
