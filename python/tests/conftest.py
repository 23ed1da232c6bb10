import numpy as np
import pytest
from w2v.models import KeyedVectors


@pytest.fixture
def topics():
    """Two topics of ten words, whose first letter tells which."""
    dice = np.random.default_rng(1)
    return [[f"{'ab'[line % 2]}{n}" for n in dice.integers(10, size=10)] for line in range(400)]


@pytest.fixture
def corpus(topics, tmp_path):
    (tmp_path / "corpus").write_text("\n".join(map(" ".join, topics)))
    return tmp_path / "corpus"


@pytest.fixture
def purity():
    def measure(vectors):
        words = vectors.index_to_key
        return np.mean([w[0] == n[0] for w in words for n, _ in vectors.most_similar(w, topn=3)])

    return measure


@pytest.fixture
def plane(tmp_path):
    (tmp_path / "v").write_text("4 2\nA 1 0\nb 0 2\nc 1 1\nd -1 0.1\n")
    return KeyedVectors.load_word2vec_format(tmp_path / "v", binary=False)
