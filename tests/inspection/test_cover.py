"""The set cover, against a table of every set's elements."""

import numpy as np
import pytest

from navkit._core.cover.cover import greedy_cover


def picks_of(table, weights, share, needs=None, costs=None):
    starts = np.concatenate([[0], table.sum(axis=1).cumsum()])
    return greedy_cover(starts, table.nonzero()[1].astype(np.int32), weights, share, needs, costs)


@pytest.mark.parametrize("share", [0.5, 0.9, 1])
@pytest.mark.parametrize("seed", range(5))
def test_the_picks_cover_the_share_and_none_is_spare(seed, share):
    random = np.random.default_rng(seed)
    table, weights = random.random((60, 200)) < 0.05, random.random(200)
    needs = random.integers(1, 4, 200, dtype=np.int32)
    held = table.any(axis=0)

    def covered(picks):
        return weights[held & (table[picks].sum(axis=0) >= np.minimum(needs, table.sum(axis=0)))].sum()

    picks, goal = picks_of(table, weights, share, needs), share * weights[held].sum() - 1e-9
    assert len(set(picks)) == len(picks)
    assert covered(picks) >= goal
    assert all(covered([other for other in picks if other != pick]) < goal for pick in picks)


def test_cheap_sets_are_preferred():
    table = np.array([[1, 1, 1, 1], [1, 1, 0, 0], [0, 0, 1, 1]], bool)
    assert picks_of(table, np.ones(4), 1) == [0]
    assert picks_of(table, np.ones(4), 1, costs=np.array([3.0, 1, 1])) == [1, 2]
    assert picks_of(table & False, np.ones(4), 1) == []
