import gc
import gzip
import io
import os
import pickle
import signal
import threading

import numpy as np
import pytest
from w2v.models import FastText, Word2Vec
from w2v.models.callbacks import CallbackAny2Vec
from w2v.models.fasttext import load_facebook_model, save_facebook_model
from w2v.models.word2vec import RULE_DISCARD, LineSentence

TOY = [["cat", "sat", "mat"], ["dog", "sat", "rug"], ["cat", "chased", "dog"]]


def test_the_toy_corpus_trains():
    options = {"vector_size": 8, "window": 2, "min_count": 1, "epochs": 100, "sg": 1}
    model, untrained = Word2Vec(TOY, **options), Word2Vec(**options)
    untrained.build_vocab(TOY)
    assert model.wv.vectors.shape == model.syn1neg.shape == (6, 8)
    assert (model.corpus_count, model.corpus_total_words) == (3, 9)
    assert np.linalg.norm(model.wv.vectors) > 1.5 * np.linalg.norm(untrained.wv.vectors)


@pytest.mark.parametrize("options", [{}, {"sg": 1}, {"hs": 1, "negative": 0}, {"cbow_mean": 0}])
def test_a_generator_trains(options, topics, purity):
    assert purity(Word2Vec(iter(topics), vector_size=16, epochs=20, **options).wv) > 0.95


@pytest.mark.parametrize("options", [{"seed": None}, {"window": 1000}, {"batch_words": 4}])
def test_gensims_odd_arguments_train(options, topics, purity):
    assert purity(Word2Vec(topics, vector_size=16, epochs=20, sg=1, **options).wv) > 0.95


def test_any_key_stays_as_it_is_through_saving(tmp_path):
    keys = ["\n", " a ", "", "é", "x\ty", 7, "7", -1, (1, 2)]
    Word2Vec([keys] * 9).save(tmp_path / "m")
    assert set(Word2Vec.load(tmp_path / "m").wv.index_to_key) == set(keys)
    assert type(Word2Vec(np.arange(3) + np.zeros((9, 1), int)).wv.index_to_key[0]) is int


def test_files_lists_and_two_steps_train_alike(topics, corpus):
    stepwise, once = Word2Vec(workers=1), iter(topics)
    stepwise.build_vocab(once)
    assert stepwise.train(once, total_examples=stepwise.corpus_count, epochs=5) == (20000, 20000)
    for given in (
        {"sentences": topics},
        {"corpus_file": corpus},
        {"sentences": LineSentence(corpus)},
    ):
        assert np.array_equal(Word2Vec(workers=1, **given).wv.vectors, stepwise.wv.vectors)


def test_a_line_sentence_trains_on_what_it_yields(tmp_path):
    class Lower(LineSentence):
        def __iter__(self):
            return ([word.lower() for word in line] for line in super().__iter__())

    text = "\ufeffOak\u00a0elm\r\n".encode()
    (tmp_path / "c.gz").write_bytes(gzip.compress(text))
    for source in (tmp_path / "c.gz", io.BytesIO(text)):
        assert list(LineSentence(source)) == [["Oak", "elm"]]
        assert Word2Vec(LineSentence(source), min_count=1).wv.index_to_key == ["Oak", "elm"]
        assert Word2Vec(Lower(source), min_count=1).wv.index_to_key == ["elm", "oak"]


def test_a_trim_rule_drops_words(topics):
    model = Word2Vec(topics, trim_rule=lambda word, *_: RULE_DISCARD if word[0] == "a" else 0)
    assert sorted(model.wv.index_to_key) == [f"b{n}" for n in range(10)]


def test_a_saved_model_goes_on_training(topics, tmp_path):
    Word2Vec(topics, vector_size=8, sg=1, alpha=0.03).save(tmp_path / "word2vec.model")
    model = pickle.loads(pickle.dumps(Word2Vec.load(tmp_path / "word2vec.model")))
    assert (model.sg, model.alpha, model.corpus_count) == (1, 0.03, 400)
    before, more = model.wv[["a1", "b1"]], [["a1", "new"]] * 50 + [["a1", "a2"]] * 50
    assert model.train([["hello", "world"]], total_examples=1, epochs=1) == (0, 2)
    assert model.train([], total_examples=0, epochs=1) == (0, 0)
    model.train(more, epochs=1)
    assert "new" not in model.wv
    model.build_vocab(more, update=True)
    model.train(more, epochs=1)
    assert "new" in model.wv
    assert (model.wv[["a1", "b1"]] == before).all(axis=1).tolist() == [False, True]


@pytest.mark.parametrize("lines", [2, 400])
def test_replaced_vectors_and_locks_take_effect(lines, topics):
    model = Word2Vec(topics, vector_size=8, sample=0)
    model.wv.vectors = turned = model.wv.vectors[:, ::-1].copy()
    model.wv.vectors_lockf = np.array([key[0] == "a" for key in model.wv.index_to_key], float)
    kept = turned.copy()
    model.train(topics[:lines], epochs=5)
    moved = {model.wv.index_to_key[row][0] for row in np.nonzero(model.wv.vectors != kept)[0]}
    assert moved == {"a"}


def test_callbacks_see_every_epoch_and_its_loss(topics):
    class Recorder(CallbackAny2Vec):
        def __init__(self):
            self.totals, self.vectors = [0], []

        def on_epoch_end(self, model):
            self.totals.append(model.get_latest_training_loss())
            self.vectors.append(model.wv["a1"].copy())

    seen, options = Recorder(), {"sg": 1, "workers": 1, "sample": 0, "compute_loss": True}
    model = Word2Vec(topics, callbacks=[seen], **options)
    losses = np.diff(seen.totals)
    assert len(losses) == 5
    assert losses[0] > losses[-1] > 0
    resetting = Recorder()
    resetting.on_epoch_begin = lambda model: setattr(model, "running_training_loss", 0)
    Word2Vec(topics, callbacks=[resetting], **options)
    assert resetting.totals[1:] == pytest.approx(losses)
    assert not np.array_equal(seen.vectors[0], seen.vectors[1])
    assert np.array_equal(model.wv.vectors, Word2Vec(topics, **options).wv.vectors)


def test_subwords_give_any_word_a_vector_in_facebooks_format_too(topics, tmp_path):
    model = FastText(topics, vector_size=8, min_n=2, bucket=100)
    model.save(tmp_path / "ours")
    save_facebook_model(model, tmp_path / "theirs.bin")
    assert model.wv.most_similar("a1a1", topn=1)[0][0][0] == "a"
    for loaded in (FastText.load(tmp_path / "ours"), load_facebook_model(tmp_path / "theirs.bin")):
        np.testing.assert_allclose(loaded.wv[["a1", "a1a1"]], model.wv[["a1", "a1a1"]], atol=1e-6)


def test_vectors_outlive_their_model():
    model = Word2Vec(TOY, min_count=1, vector_size=5)
    view, copy = model.wv.vectors, model.wv.vectors.copy()
    del model
    gc.collect()
    assert not view.flags.owndata
    assert np.array_equal(view, copy)


def test_mistakes_raise(tmp_path):
    for kind, mistake in [
        (TypeError, lambda: Word2Vec(["cat sat mat"])),
        (ValueError, lambda: Word2Vec(window=0)),
        (ValueError, lambda: Word2Vec(null_word=1)),
        (RuntimeError, lambda: Word2Vec(TOY)),
        (RuntimeError, lambda: Word2Vec().train(TOY)),
        (RuntimeError, lambda: Word2Vec(TOY, min_count=1, device="cuda:99")),
        (FileNotFoundError, lambda: Word2Vec(corpus_file=tmp_path / "absent")),
    ]:
        with pytest.raises(kind):
            mistake()


def test_ctrl_c_stops_training(topics):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        Word2Vec(topics, epochs=1_000_000, workers=1)
