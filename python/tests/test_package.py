import gc
import os
import pickle
import signal
import threading
import time

import numpy as np
import pytest
from w2v.models import KeyedVectors, Word2Vec
from w2v.models.word2vec import LineSentence

TOY = [["cat", "sat", "mat"], ["dog", "sat", "rug"], ["cat", "chased", "dog"]]


def topics(lines=400):
    dice = np.random.default_rng(1)
    return [[f"{'ab'[line % 2]} {n}" for n in dice.integers(10, size=10)] for line in range(lines)]


def purity(vectors):
    words = vectors.index_to_key
    return np.mean([w[0] == n[0] for w in words for n, _ in vectors.most_similar(w, topn=3)])


@pytest.fixture
def plane(tmp_path):
    (tmp_path / "v").write_text("4 2\nA 1 0\nb 0 2\nc 1 1\nd -1 0.1\n")
    return KeyedVectors.load_word2vec_format(tmp_path / "v", binary=False)


def test_the_toy_corpus_trains():
    options = {"vector_size": 8, "window": 2, "min_count": 1, "epochs": 100, "sg": 1}
    model, untrained = Word2Vec(TOY, **options), Word2Vec(**options)
    untrained.build_vocab(TOY)
    assert model.wv.vectors.shape == (6, 8)
    assert (model.corpus_count, model.corpus_total_words) == (3, 9)
    assert np.linalg.norm(model.wv.vectors) > 1.5 * np.linalg.norm(untrained.wv.vectors)
    assert len(model.wv.most_similar("cat", topn=2)) == 2
    assert -1 <= model.wv.similarity("cat", "dog") <= 1


@pytest.mark.parametrize("options", [{}, {"sg": 1}, {"hs": 1, "negative": 0}, {"cbow_mean": 0}])
def test_a_generator_of_tokens_with_spaces_trains(options):
    assert purity(Word2Vec(iter(topics()), vector_size=16, epochs=20, **options).wv) > 0.95


def test_any_text_is_a_token():
    words = ["\n", " a ", "", "é", "x\ty"]
    assert set(Word2Vec([words], min_count=1).wv.index_to_key) == set(words)


def test_files_lists_and_two_steps_train_alike(tmp_path):
    lines = [[word.replace(" ", "") for word in line] for line in topics()]
    (tmp_path / "c").write_text("\n".join(map(" ".join, lines)))
    stepwise, once = Word2Vec(workers=1), iter(lines)
    stepwise.build_vocab(once)
    assert stepwise.train(once, total_examples=stepwise.corpus_count, epochs=5) == (20000, 20000)
    for corpus in (
        {"sentences": lines},
        {"corpus_file": tmp_path / "c"},
        {"sentences": LineSentence(tmp_path / "c")},
    ):
        model = Word2Vec(workers=1, **corpus)
        assert np.array_equal(model.wv.vectors, stepwise.wv.vectors)
        assert model.wv.get_vecattr("a1", "count") == stepwise.wv.get_vecattr("a1", "count")


def test_a_saved_model_goes_on_training(tmp_path):
    Word2Vec(topics(), vector_size=8, sg=1, alpha=0.03).save(tmp_path / "word2vec.model")
    model = pickle.loads(pickle.dumps(Word2Vec.load(tmp_path / "word2vec.model")))
    assert (model.sg, model.alpha, model.corpus_count) == (1, 0.03, 400)
    before, more = model.wv, [["a 1", "new"]] * 50 + [["a 1", "a 2"]] * 50
    assert model.train([["hello", "world"]], total_examples=1, epochs=1) == (0, 2)
    for seed in range(10):  # subsampling often leaves nothing of so little
        model.seed = seed
        model.train([["a 1", "a 2"]], epochs=1)
    model.train(more, epochs=1)
    assert "new" not in model.wv
    model.build_vocab(more, update=True)
    model.train(more, epochs=1)
    assert "new" in model.wv
    assert np.array_equal(model.wv["b 1"], before["b 1"])
    assert not np.array_equal(model.wv["a 1"], before["a 1"])


def test_queries_give_known_answers(plane, tmp_path):
    assert plane.similarity("A", "c") == pytest.approx(0.5**0.5)
    assert plane.most_similar(["A", "b"], topn=1) == [("c", pytest.approx(1))]
    assert plane.most_similar(negative="A", restrict_vocab=3)[0][0] == "b"
    assert plane.most_similar(np.array([0, 5]))[0] == ("b", pytest.approx(1))
    assert plane.doesnt_match(["A", "unknown", "d", "c"]) == "d"
    assert plane[["b", "A"]].tolist() == [[0, 2], [1, 0]]
    plane.save_word2vec_format(tmp_path / "any.name", binary=True)
    assert (tmp_path / "any.name").read_bytes().startswith(b"4 2\nA \0\0\x80?")
    assert KeyedVectors.load_word2vec_format(tmp_path / "any.name", limit=2).key_to_index == {
        "A": 0,
        "b": 1,
    }


def test_evaluations_have_gensims_form(plane, tmp_path):
    (tmp_path / "q").write_text(": one\na c b d\na b c a\na b c x\n")
    accuracy, sections = plane.evaluate_word_analogies(tmp_path / "q")
    assert accuracy == 0.5
    assert [section["section"] for section in sections] == ["one", "Total accuracy"]
    assert sections[1]["correct"] == [("A", "C", "B", "D")]
    (tmp_path / "p").write_text("a\tc\t4\na\tb\t1\na\td\t2\nb\td\t3\nx\ty\t1\n")
    _, spearman, unknown = plane.evaluate_word_pairs(tmp_path / "p")
    assert (*spearman, unknown) == pytest.approx((0.8, 0.2, 20))


def test_vectors_outlive_their_model():
    model = Word2Vec(TOY, min_count=1, vector_size=5)
    view, copy = model.wv.vectors, model.wv.vectors.copy()
    del model
    gc.collect()
    assert not view.flags.owndata
    assert np.array_equal(view, copy)


def test_mistakes_raise(plane, tmp_path):
    for kind, mistake in [
        (TypeError, lambda: Word2Vec(TOY, compute_loss=True)),
        (TypeError, lambda: Word2Vec(["cat sat mat"])),
        (TypeError, lambda: Word2Vec([[1, 2]])),
        (TypeError, lambda: plane.most_similar([("A", 0.5)])),
        (ValueError, lambda: Word2Vec(window=0)),
        (ValueError, lambda: Word2Vec(TOY)),
        (RuntimeError, lambda: Word2Vec().train(TOY)),
        (RuntimeError, lambda: Word2Vec(TOY, min_count=1, device="cuda:99")),
        (FileNotFoundError, lambda: Word2Vec(corpus_file=tmp_path / "absent")),
        (OSError, lambda: plane.save(tmp_path / "absent" / "model")),
        (KeyError, lambda: plane["unknown"]),
        (KeyError, lambda: plane.most_similar("unknown")),
    ]:
        with pytest.raises(kind):
            mistake()


def test_ctrl_c_stops_training():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    threads = threading.active_count()
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        Word2Vec(topics(), epochs=1_000_000, workers=1)
    deadline = time.monotonic() + 60
    while threading.active_count() > threads:
        assert time.monotonic() < deadline
        time.sleep(0.01)
