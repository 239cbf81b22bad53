import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from timbrel import SourceError
from timbrel.evaluation.examples import Examples
from timbrel.evaluation.folds import make_folds, supplied_folds


def examples(labels, artists=None, recordings=None, splits=None, folds=None):
    names, targets = np.unique(list(labels), return_inverse=True)
    tracks = np.arange(len(targets))
    texts = [tuple(text.strip() for text in column or " " * len(targets)) for column in (artists, splits, folds)]
    return Examples(
        tuple(names.tolist()), tracks, targets, tracks if recordings is None else np.array(recordings), *texts
    )


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(0, 999), st.integers(2, 12))
def test_no_artist_or_recording_is_on_both_sides(seed, n_folds):
    rng = np.random.default_rng(seed)
    artists, recordings = [str(n) if n < 40 else "" for n in rng.integers(50, size=90)], rng.integers(600, size=90)
    folds = make_folds(
        examples(rng.choice(list("abc"), 90), artists, recordings), n_folds, together="artists", seed=seed
    )
    assert set(folds.numbers) == set(range(n_folds))
    for keys in (np.array(artists), recordings):
        assert all(len(set(folds.numbers[keys == key])) == 1 for key in set(keys.tolist()) - {""})


def test_labels_are_spread_evenly_and_the_seed_matters():
    tracks = examples("a" * 50 + "b" * 20 + "c" * 10)
    first, again, other = (make_folds(tracks, 10, together="artists", seed=seed).numbers for seed in (0, 0, 1))
    assert all(np.bincount(tracks.targets[first == fold]).tolist() == [5, 2, 1] for fold in range(10))
    assert (first == again).all()
    assert (first != other).any()


def test_folds_adapt_and_a_label_with_one_artist_is_named_and_not_tested():
    folds = make_folds(examples("aabbccc", "pqrsttp"[:6] + "t"), 10, together="artists", seed=0)
    assert folds.is_tested.tolist() == [True] * 4 + [False] * 3
    assert folds.protocol.startswith("2-fold")
    assert folds.notes == (
        "With 4 artists there are 2 folds, not 10.",
        "With at most 2 artists for each label, accuracy and confidence are only a rough guess.",
        "Learned but not tested, having only one artist: c.",
    )


def test_with_fewer_artists_than_folds_each_is_left_out_in_turn():
    assert make_folds(examples("aaaabb", "pqrstu"), 10, together="artists", seed=0).protocol.startswith(
        "leave-one-artist-out (6"
    )


def test_an_untestable_track_still_leaves_with_its_artist():
    folds = make_folds(examples("aabbc", "pqrsp"), 10, together="artists", seed=0)
    assert (folds.numbers[4], folds.is_tested[4]) == (folds.numbers[0], False)


def test_one_artist_for_each_label_is_refused_unless_ungrouped():
    with pytest.raises(SourceError, match=r"these have one: a, b.*--ungrouped"):
        make_folds(examples("aabb", "ppqq"), 10, together="artists", seed=0)
    assert "ungrouped" in make_folds(examples("aabb", "ppqq"), "loo", together="nothing", seed=0).protocol


def test_unknown_artists_are_said_to_be():
    assert "artists unknown" in make_folds(examples("aabb"), 2, together="artists", seed=0).protocol


def test_a_split_fits_on_all_that_is_not_test_and_says_what_it_shares():
    folds = supplied_folds(examples("ababa", "pqrpt", [0, 1, 2, 3, 1], ["train", "valid", "", "test", "test"]))
    assert folds.numbers.tolist() == [-1, -1, -1, 0, 0]
    assert [note.split(" share ")[1][:9] + note[-3:] for note in folds.notes] == ["an artist 1.", "their aud 1."]


def test_supplied_folds_are_followed():
    folds = supplied_folds(examples("abab", folds=["10", "2", "2", ""]))
    assert (folds.names, folds.numbers.tolist()) == (("2", "10"), [1, 0, 0, -1])
    assert supplied_folds(examples("abab")) is None
    with pytest.raises(SourceError, match="split column"):
        supplied_folds(examples("ab", splits=["train", "valid"]))
