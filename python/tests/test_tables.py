"""Tables, graphs and baskets."""

import os
import subprocess

import numpy as np
import pytest
import w2v

OPTIONS = {"deterministic": True, "dim": 8, "epochs": 1}


@pytest.fixture
def pa():
    return pytest.importorskip("pyarrow")


def test_every_arrow_layout_gives_the_vectors_of_the_text(pa, topics, corpus):
    wanted = w2v.train(corpus, **OPTIONS).wv.vectors
    texts = pa.array(["left out", None, *map(" ".join, topics)])
    columns = [texts.cast(kind) for kind in (pa.string(), pa.large_string(), pa.string_view())]
    columns += [
        texts.dictionary_encode(),
        pa.array([["left"], None, *topics], pa.large_list(pa.string())),
    ]
    for column in columns:
        table = pa.table(
            {"n": range(len(column)), "Text": pa.chunked_array([column[:99], column[99:]])}
        )
        for data in (table[1:], table[1:]["Text"]):
            assert np.array_equal(w2v.train(data, **OPTIONS).wv.vectors, wanted)
    with pytest.raises(ValueError, match="choose among 'n', 'Text'"):
        w2v.train(table, field="body")


def test_parquet_gives_the_vectors_of_the_text(pa, topics, corpus, tmp_path):
    pytest.importorskip("duckdb")
    path = tmp_path / "it's [*].parquet"
    table = pa.table({"other": [{"a": 1}] * 400, "body": list(map(" ".join, topics))})
    pytest.importorskip("pyarrow.parquet").write_table(table, path, row_group_size=150)
    wanted = w2v.train(corpus, **OPTIONS).wv.vectors
    assert np.array_equal(w2v.train(path, field="body", **OPTIONS).wv.vectors, wanted)
    (tmp_path / "cut").write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match=r"cannot read .*cut as Parquet"):
        w2v.train(tmp_path / "cut")


@pytest.mark.skipif(not os.environ.get("W2V_DUCKDB_FOLDER"), reason="needs libduckdb")
def test_the_command_reads_parquet_by_libduckdb(pa, tmp_path):
    pytest.importorskip("pyarrow.parquet").write_table(
        pa.table({"text": ["a b a"]}), tmp_path / "p"
    )
    command = [os.environ["W2V_COMMAND"], "vocab", tmp_path / "p", "--min-count", "1", "-o", "-"]
    found = {"LD_LIBRARY_PATH": os.environ["W2V_DUCKDB_FOLDER"]}
    assert subprocess.run(command, env=found, capture_output=True).stdout == b"a 2\nb 1\n"
    assert b"install libduckdb" in subprocess.run(command, env={}, capture_output=True).stderr


def test_an_event_table_recommends_its_integer_items(pa):
    times = pa.array([3, 1, 2] * 200, pa.timestamp("s"))
    items = [item + 10 * (basket % 2) for basket in range(200) for item in (3, 1, 2)]
    table = pa.table({"basket": np.repeat(range(200), 3), "item": items, "time": times})
    options = {"model": "cbow", "window": (1, 0), "sample": 0, "epochs": 50}
    model = w2v.train(table, group="basket", item="item", order="time", **options)
    answers = w2v.recommend(model, [[1], [11, 12], ["unknown"]], k=1)
    assert [[item for item, _ in answer] for answer in answers] == [[2], [13], []]


def test_graphs_come_as_rows_or_matrices(tmp_path):
    w2v.walk([(1, "b", 1.0), ("b", 3, 2.0), (1, 3, 0.0)], tmp_path / "w", directed=True, walks=1)
    assert (tmp_path / "w").read_text() == "1 b 3\nb 3\n3\n"
    with pytest.raises(ValueError, match="edge 1 has the weight -2"):
        w2v.train([(0, 1, 1), (1, 2, -2)], graph=True)
    blocks = np.kron(np.diag([1, 2, 0]), np.ones((5, 5)))[:11, :11]
    vectors = w2v.train(pytest.importorskip("scipy.sparse").csr_matrix(blocks), epochs=5).wv
    assert sorted(vectors.index_to_key) == list(range(11))
    assert {node for node, _ in vectors.most_similar(0, topn=4)} == {1, 2, 3, 4}


def test_embed_equals_a_numpy_mean(topics, corpus, tmp_path):
    model = w2v.train(corpus, **OPTIONS)
    wanted = [model.wv[line].mean(axis=0) for line in topics]
    for data in (corpus, topics):
        np.testing.assert_allclose(w2v.embed(model, data), wanted, atol=1e-6)
    assert not w2v.embed(model.wv, [[], ["unknown"]]).any()
    (tmp_path / "held").write_text("a1 a2\nb1 new\n")
    scores = w2v.evaluate_next_item(model, tmp_path / "held", k=20)
    assert [(s["hit_rate"], s["coverage"]) for s in scores.values()] == [(1, 0.5)] * 3


def test_an_update_keeps_the_kind_of_source_and_of_keys(tmp_path):
    path = tmp_path / "m.safetensors"
    w2v.train([(10, 20), (20, 30)], graph=True, dim=4, output=path)
    (tmp_path / "edges").write_text("10 40\n")
    for edges in ([(10, 40, 0.5)], tmp_path / "edges"):
        updated = w2v.train(edges, init=path)
        assert sorted(updated.wv.index_to_key) == [10, 20, 30, 40]
        assert updated.report["tokens"] == 2 * 10 * 80
