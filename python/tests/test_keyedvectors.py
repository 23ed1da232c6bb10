import gzip
import io
import os
import pickle
import sys
import types

import numpy as np
import pytest
from w2v.models import KeyedVectors, Word2Vec


def test_queries_give_known_answers(plane):
    assert plane.similarity("A", "c") == pytest.approx(0.5**0.5)
    assert plane.most_similar(["A", "b"], topn=1) == [("c", pytest.approx(1))]
    assert plane.most_similar([("A", 0.1), ("b", 9)], topn=1)[0][1] == pytest.approx(
        0.715, abs=1e-3
    )
    assert plane.most_similar(negative="A", restrict_vocab=3)[0][0] == "b"
    assert plane.most_similar(np.array([0.0, 5]))[0] == ("b", pytest.approx(1))
    assert plane.most_similar_cosmul([plane["A"]])[0][0] == "A"
    assert plane.doesnt_match(["A", "unknown", "d", "c"]) == "d"
    assert plane[["b", "A"]].tolist() == [[0, 2], [1, 0]]
    with pytest.raises(KeyError):
        plane.most_similar("unknown")


def test_batches_agree_with_single_queries(plane):
    rows, cosines = plane.nearest(plane.index_to_key, topn=2)
    for key, found, scores in zip(plane.index_to_key, rows, cosines, strict=True):
        wanted = plane.most_similar(key, topn=2)
        assert [plane.index_to_key[row] for row in found] == [word for word, _ in wanted]
        assert scores == pytest.approx([score for _, score in wanted], abs=1e-6)
    assert plane.similarities(["A", "A"], ["b", "c"]) == pytest.approx([0, 0.5**0.5])


def test_changes_reach_queries_and_files(plane, tmp_path):
    plane.vectors = plane.vectors * [-1, 1]
    plane.add_vectors(["e"], [[1, 0]])
    plane["b"] = [5, 1]
    plane.save(tmp_path / "saved")
    for vectors in (plane, KeyedVectors.load(tmp_path / "saved", mmap="r")):
        assert [word for word, _ in vectors.most_similar("e", topn=2)] == ["d", "b"]


def test_word2vec_files_may_be_compressed_or_open(plane, tmp_path):
    plane.save_word2vec_format(tmp_path / "v.gz", binary=True)
    plane.save_word2vec_format(stream := io.BytesIO(), binary=True)
    assert gzip.decompress((tmp_path / "v.gz").read_bytes()) == stream.getvalue()
    assert stream.getvalue().startswith(b"4 2\nA \0\0\x80?")
    stream.seek(0)
    assert KeyedVectors.load_word2vec_format(stream, limit=2).key_to_index == {"A": 0, "b": 1}
    with pytest.raises(OSError, match="absent"):
        plane.save(tmp_path / "absent" / "model")


def test_evaluations_have_gensims_form(plane, tmp_path):
    (tmp_path / "q").write_text(": one\na c b d\na b c a\na b c x\n")
    accuracy, sections = plane.evaluate_word_analogies(tmp_path / "q")
    assert accuracy == 0.5
    assert [section["section"] for section in sections] == ["one", "Total accuracy"]
    assert sections[1]["correct"] == [("A", "C", "B", "D")]
    (tmp_path / "p").write_text("a\tc\t4\na\tb\t1\na\td\t2\nb\td\t3\nx\ty\t1\n")
    _, spearman, unknown = plane.evaluate_word_pairs(tmp_path / "p")
    assert (*spearman, unknown) == pytest.approx((0.8, 0.2, 20))


def test_a_pickle_in_gensims_layout_loads_and_runs_no_code(tmp_path, monkeypatch):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    def saved(kind, **attributes):
        setattr(module, kind, type(kind, (), {"__module__": "gensim"}))
        instance = getattr(module, kind)()
        vars(instance).update(attributes)
        return instance

    monkeypatch.setitem(sys.modules, "gensim", module := types.ModuleType("gensim"))
    rows, counts = np.float32([[1, 2], [3, 4]]), {"count": np.array([9, 7])}
    np.save(tmp_path / "m.wv.vectors.npy", rows)
    wv = saved("KeyedVectors", index_to_key=["oak", 5], expandos=counts, __numpys=["vectors"])
    model = saved("Word2Vec", wv=wv, syn1neg=-rows, sg=1, window=3, comment=Trap())
    (tmp_path / "m").write_bytes(pickle.dumps(model, 4))
    loaded = Word2Vec.load(tmp_path / "m")
    assert (loaded.sg, loaded.window, loaded.wv.get_vecattr(5, "count")) == (1, 3, 7)
    assert (loaded.wv.vectors == rows).all()
    assert (loaded.syn1neg == -rows).all()
    assert not (tmp_path / "ran").exists()
