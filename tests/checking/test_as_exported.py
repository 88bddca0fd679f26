"""A mission that `export` returns is checked as it was proved, unless the user says otherwise."""

import pytest

import navkit as nk

ORIGIN = nk.LatLon(47.5, 8.5, 400)


@pytest.fixture(scope="module")
def yard():
    """A wall 25 m high, which a return at the stock 15 m would hit."""
    solids = [nk.Box((0, 0, -1), (90, 80, 0)), nk.Box((43, 0, 0), (47, 40, 25))]
    return nk.build(solids, voxel_size=1, headroom=40)


@pytest.fixture
def exported(yard, tmp_path):
    def export(rules=(), ceiling=19, **options):
        route = nk.plan(yard, (15, 15, 0), (75, 15, 12), nk.Hover(), rules=[nk.HeightBand(None, ceiling), *rules])
        return nk.export(route, tmp_path / "yard.plan", ORIGIN, **options)

    return export


def test_the_failsafe_is_kept(yard, exported):
    mission = exported(failsafe="hover")
    assert "failsafe set to hover" in nk.check(yard, [mission]).message
    assert nk.check(yard, mission, failsafe="return").verdict == "not clear"
    assert nk.check(yard, mission, parameters={"FS_THR_ENABLE": 1}).verdict == "not clear"


@pytest.mark.parametrize("options", [{"return_height": 40}, {"parameters": {"RTL_ALT": 4000}}])
def test_the_return_height_is_kept(yard, exported, options):
    mission = exported(ceiling=45, **options)
    assert "return at 40 m" in nk.check(yard, mission).message
    assert nk.check(yard, mission, return_height=15).verdict == "not clear"
    assert nk.check(yard, mission, parameters={"RTL_ALT": 1500}).verdict == "not clear"


def test_the_wind_and_the_rules_are_kept(yard, exported):
    mission = exported([nk.Flow((2, 0, 0))], failsafe="hover")
    assert "wind of 2 m/s" in nk.check(yard, mission, rules=nk.HeightBand(None, 50)).message
    assert "wind of 1 m/s" in nk.check(yard, mission, rules=nk.Flow((1, 0, 0))).message
    assert "calm air" in nk.check(yard, mission, wind=(0, 0, 0)).message
    assert "HeightBand" in nk.check(yard, mission, home=8).message
