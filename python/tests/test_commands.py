"""The commands' work, called from Python."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import w2v

FIXTURES = Path(__file__).parents[2] / "tests" / "fixtures"


def command(*arguments):
    launcher = [sys.executable, "-c", "import sys, w2v_command; sys.exit(w2v_command.main())"]
    return subprocess.run([*launcher, *map(str, arguments)], check=True, capture_output=True).stdout


def test_train_gives_the_commands_model(topics, corpus, tmp_path):
    path = tmp_path / "m.safetensors"
    command("train", corpus, "--deterministic", "--window", "2,1", "--model", "cbow", "-o", path)
    theirs = w2v.Word2Vec.load(path)
    assert (theirs.sg, theirs.window) == (0, "2,1")
    for data in (corpus, [corpus], topics):
        ours = w2v.train(data, deterministic=True, window=(2, 1), model="cbow")
        assert np.array_equal(ours.wv.vectors, theirs.wv.vectors)
        assert len(ours.report["loss"]) == 5


def test_train_writes_outputs_and_spares_other_files(corpus, tmp_path, capsys):
    (tmp_path / "job.ini").write_text("dim = 7\nepochs = 1\n")
    model = w2v.train(
        corpus, config=tmp_path / "job.ini", epochs=2, output=tmp_path / "v.bin", quiet=False
    )
    assert "epoch 2/2" in capsys.readouterr().err
    assert json.loads(command("info", tmp_path / "v.bin", "--json"))["dim"] == 7
    assert len(w2v.train([["a1", "new"]] * 9, init=model).wv) == 21
    for name in ("output", "save_vocab", "report"):
        with pytest.raises(FileExistsError):
            w2v.train(corpus, format="text", **{name: corpus})
    model.wv.vectors_lockf = np.zeros(1)
    assert np.array_equal(w2v.train(corpus, init=model).wv.vectors, model.wv.vectors)
    with pytest.raises(ValueError, match="did you mean 'epochs'"):
        w2v.train(corpus, epoch=2)


def test_every_look_up_folds_as_the_corpus_was_folded(corpus):
    vectors = w2v.train(corpus, tokenize="words").wv
    assert vectors.get_index("A1") == vectors.key_to_index["a1"]
    assert "A1" in vectors
    assert np.array_equal(vectors["A1"], vectors["a1"])


def test_a_model_of_format_1_loads_and_trains():
    model = w2v.Word2Vec.load(FIXTURES / "model-1.safetensors")
    before = model.wv.vectors.copy()
    model.train(corpus_file=FIXTURES / "toy.txt", epochs=5)
    assert 0 < np.abs(model.wv.vectors - before).max() < 1


def test_counts_reduce_to_the_topics(corpus, tmp_path, purity):
    assert w2v.cooccur(corpus, tmp_path / "c.mtx") == 200
    reduced = w2v.svd(tmp_path / "c.mtx", 2)
    assert purity(reduced.vectors) == 1
    labels = w2v.cluster(reduced.vectors, 2)
    assert (
        len(
            {
                (key[0], label)
                for key, label in zip(reduced.vectors.index_to_key, labels, strict=True)
            }
        )
        == 2
    )


def test_alignment_finds_a_rotation_and_maps_are_drawn(tmp_path):
    dice, (source, target) = np.random.default_rng(0), (w2v.KeyedVectors(4), w2v.KeyedVectors(4))
    turn = np.linalg.qr(dice.normal(size=(4, 4)))[0]
    source.add_vectors(range(60), dice.normal(size=(60, 4)))
    target.add_vectors([f"t{n}" for n in range(60)], source.vectors @ turn.T)
    pairs = [(n, f"t{n}") for n in range(60)]
    aligned = w2v.align(source, target, pairs[:40], pairs[40:], method="orthogonal")
    np.testing.assert_allclose(aligned.map, turn, atol=1e-4)
    assert aligned.precision[1] == 1
    assert w2v.plot(target, target.index_to_key, tmp_path / "m.svg").shape == (60, 2)
    assert ">t59<" in (tmp_path / "m.svg").read_text()
    assert w2v.autoencode(target, 2, epochs=2).encode(target).vectors.shape == (60, 2)


def test_queries_work_after_a_fork():
    vectors = w2v.KeyedVectors(8)
    vectors.add_vectors(range(20000), np.random.default_rng(0).normal(size=(20000, 8)))
    wanted = vectors.most_similar(3)
    if (child := os.fork()) == 0:
        os._exit(int(vectors.most_similar(3) != wanted))
    assert os.waitpid(child, 0)[1] == 0
