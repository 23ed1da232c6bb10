#!/usr/bin/env python3
"""usage: bench/gensim_calls.py CORPUS

Times the Python package beside gensim, call for call, on the corpus as a list of lists.
"""

import os
import sys
import timeit
from collections.abc import Callable
from typing import Any

import gensim.models
import numpy as np
import w2v.models

Job = Callable[[Any], Callable[[], object]]  # prepares a call to one library's models


def compare(name: str, job: Job, calls: int = 1) -> None:
    ours, theirs = (
        min(timeit.repeat(job(models), number=calls, repeat=repeats)) / calls
        for models, repeats in ((w2v.models, 3), (gensim.models, 3 if calls > 1 else 1))
    )
    print(f"| {name} | {ours:.3g} | {theirs:.3g} | {theirs / ours:.1f} |", flush=True)


def vectors_of(models: Any, words: int) -> Any:
    vectors = models.KeyedVectors(100)
    values = np.random.default_rng(0).standard_normal((words, 100), np.float32)
    vectors.add_vectors([f"w{row}" for row in range(words)], values)
    return vectors


def query(words: int, call: Callable[[Any], object]) -> Job:
    def prepare(models: Any) -> Callable[[], object]:
        vectors = vectors_of(models, words)
        call(vectors)
        return lambda: call(vectors)

    return prepare


def one_sentence(models: Any) -> Callable[[], object]:
    model = models.Word2Vec()
    model.build_vocab_from_freq({f"w{row}": 5 + 10**6 // (row + 1) for row in range(200_000)})
    sentences = [[f"w{row**3}" for row in range(20)]]
    model.train(sentences, total_examples=1, epochs=1)
    return lambda: model.train(sentences, total_examples=1, epochs=1)


def main() -> None:
    with open(sys.argv[1]) as file:
        text = [line.split() for line in file]
    usual = {"vector_size": 128, "workers": len(os.sched_getaffinity(0))}
    print("| Call | w2v, seconds | gensim, seconds | Ratio |\n|---|---|---|---|")
    compare("wv[word]", query(70_000, lambda wv: wv["w7"]), 100_000)
    compare("similarity", query(70_000, lambda wv: wv.similarity("w7", "w8")), 10_000)
    compare("most_similar, 70,000 words", query(70_000, lambda wv: wv.most_similar("w7")), 100)
    compare("most_similar, 1M words", query(1_000_000, lambda wv: wv.most_similar("w7")), 10)
    compare("train on one sentence", one_sentence, 100)
    compare("Phrases", lambda models: lambda: models.Phrases(text))
    compare("Phrases, then joining", lambda models: lambda: list(models.Phrases(text)[text]))
    compare("Word2Vec, CBOW", lambda models: lambda: models.Word2Vec(text, **usual))
    compare("Word2Vec, skip-gram", lambda models: lambda: models.Word2Vec(text, sg=1, **usual))
    compare("FastText, CBOW", lambda models: lambda: models.FastText(text, **usual))
    compare("FastText, skip-gram", lambda models: lambda: models.FastText(text, sg=1, **usual))


if __name__ == "__main__":
    main()
