"""gensim at its fastest, from a file, behind word2vec.c's flags."""

import sys

from gensim.models import Word2Vec

flags = dict(zip(sys.argv[1::2], sys.argv[2::2], strict=True))
Word2Vec(
    corpus_file=flags["-train"],
    vector_size=int(flags["-size"]),
    window=int(flags["-window"]),
    negative=int(flags["-negative"]),
    hs=int(flags["-hs"]),
    sg=1 - int(flags["-cbow"]),
    sample=float(flags["-sample"]),
    min_count=int(flags["-min-count"]),
    epochs=int(flags["-iter"]),
    workers=int(flags["-threads"]),
).wv.save_word2vec_format(flags["-output"], binary=True)
