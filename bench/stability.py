#!/usr/bin/env python3
"""usage: bench/stability.py CORPUS [NAME=VALUE]...

Prints the share of a word's ten nearest neighbours that survive a change of seed, over all words.
The options are those of w2v.train; with tool=gensim they are those of gensim's Word2Vec.
"""

import sys

import numpy as np
import w2v
from numpy.typing import NDArray


def neighbours(corpus: str, seed: int, options: dict[str, str]) -> NDArray[np.int64]:
    """Rows are in the order of the words."""
    if options.get("tool") == "gensim":
        from gensim.models import Word2Vec

        numbers = {name: int(value) for name, value in options.items() if name != "tool"}
        trained = Word2Vec(corpus_file=corpus, seed=seed, **numbers).wv
    else:
        trained = w2v.train(corpus, seed=seed, **options).wv
    words, vectors = sorted(trained.index_to_key), w2v.KeyedVectors(trained.vector_size)
    vectors.add_vectors(words, trained[words])
    return vectors.nearest(words)[0]


def main() -> None:
    options = dict(argument.split("=", 1) for argument in sys.argv[2:])
    first, second = (neighbours(sys.argv[1], seed, options) for seed in (1, 2))
    print(f"{(first[:, :, None] == second[:, None, :]).any(axis=2).mean():.3f}")


if __name__ == "__main__":
    main()
