import pickle

import pytest
from w2v.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases

TEXT = [["new", "york", "bank", "of", "spain", f"x{n}"] for n in range(4)]


def test_counts_and_scores_are_gensims():
    phrases = Phrases(TEXT, min_count=2, threshold=1, connector_words=ENGLISH_CONNECTOR_WORDS)
    assert (phrases.vocab["bank_of_spain"], len(phrases.vocab)) == (4, 15)
    assert phrases.find_phrases([["new", "york"]]) == {"new_york": (4 - 2) / (4 * 4) * 15}
    assert list(phrases[TEXT[:1]]) == [["new_york", "bank_of_spain", "x0"]]


def test_frozen_and_saved_phrases_join_alike(tmp_path):
    phrases = Phrases(TEXT, min_count=2, threshold=0.5, scoring="npmi")
    phrases.save(tmp_path / "p")
    frozen = pickle.loads(pickle.dumps(phrases.freeze()))
    for other in (frozen, Phrases.load(tmp_path / "p")):
        assert other[TEXT[0]] == phrases[TEXT[0]] == ["new_york", "bank_of", "spain", "x0"]
    del frozen.phrasegrams["new_york"]
    assert frozen[TEXT[0]][:2] == ["new", "york_bank"]


def test_a_scorers_exception_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        Phrases(TEXT, scoring=lambda **_: 1 / 0)[TEXT[0]]
