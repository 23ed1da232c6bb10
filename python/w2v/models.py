"""So that `from gensim.models import ...` needs only its first word changed."""

from . import KeyedVectors, LineSentence, Word2Vec

__all__ = ["KeyedVectors", "LineSentence", "Word2Vec"]
