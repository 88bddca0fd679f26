"""What holds for every vehicle, and for one that is defined here from the interface alone."""

import math
import pickle
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest
from support.oracles import clearance
from support.worlds import box_triangles, outcome

import navkit as nk
from navkit.motion.trajectory import Pieces, Trajectory
from navkit.motion.vehicle import Capabilities, Limits, PoweredVehicle
from navkit.planning.vehicle_planner import Flown, VehiclePlanner
from navkit.vehicles import VEHICLES


@dataclass(frozen=True)
class Blimp(PoweredVehicle):
    """It drifts along the path at one speed, and can do nothing else."""

    capabilities = Capabilities(("air",), unsupported=("partial",))

    radius: float = 1.0
    speed: float = 3.0

    def __post_init__(self):
        super().__post_init__()
        self._check("speed")

    @property
    def limits(self):
        return Limits(self.speed)

    def planner(self):
        return BlimpPlanner()

    def airframe(self, domain):
        return "copter"


class BlimpPlanner(VehiclePlanner):
    def follow(self, request, finder, tour):
        points, speed = tour.path.points, request.vehicle.speed
        steps = np.diff(points, axis=0)
        durations = np.linalg.norm(steps, axis=1) / speed
        states = np.zeros((len(steps), 4, 3))
        states[:, 0], states[:, 1] = points[:-1] - points[0], steps / np.maximum(durations, 1e-12)[:, None]
        pieces = Pieces(tuple(points[0]), tuple(points[-1]), (0, 0, 0), request.volume.bounds, durations, states)
        arrivals = np.cumsum([0, *(path.length / speed for path in tour.paths)])
        trajectory = Trajectory(pieces, request.facing._replace(rate=90), tuple(arrivals), request.radius, 0.0)
        return Flown(tour.path, trajectory, tour.stops)


class Case(NamedTuple):
    vehicle: object
    size: float  # metres for each unit of the scene
    height: float  # of its places, in those units
    body: float = 0  # metres from its place up to where its radius is surely clear

    def at(self, x, y):
        return (x * self.size, y * self.size, self.height * self.size)

    @property
    def ends(self):
        return self.at(4, 10), self.at(26, 10)

    @property
    def boxes(self):
        """A floor, and a pillar between the ends."""
        return np.array([((0, 0, -1), (30, 20, 0)), ((13, 8, 0), (17, 12, 8))]) * self.size

    def build(self):
        bounds = np.array([(0, 0, -1), (30, 20, 8)]) * self.size
        water = nk.Water(bounds[1, 2]) if isinstance(self.vehicle, nk.Torpedo) else ()
        return nk.build([nk.Box(*box) for box in self.boxes], voxel_size=self.size / 4, bounds=bounds, water=water)


CASES = {
    nk.Hover: Case(nk.Hover(), 6, 4),
    nk.FixedWing: Case(nk.FixedWing(airspeed=15), 30, 4),
    nk.Torpedo: Case(nk.Torpedo(), 6, 4),
    nk.Walker: Case(nk.Walker(), 0.4, 0, body=1),
    nk.Climber: Case(nk.Climber(), 0.5, 0.6),
    nk.Hybrid: Case(nk.Hybrid(air=nk.Hover(), ground=nk.Walker()), 0.4, 0, body=1),
    Blimp: Case(Blimp(), 6, 4),
}


@pytest.fixture(scope="module", params=[*VEHICLES, Blimp], ids=lambda kind: kind.__name__)
def case(request):
    return CASES[request.param]


@pytest.fixture(scope="module")
def volume(case):
    return case.build()


@pytest.fixture(scope="module")
def route(case, volume):
    route = nk.plan(volume, *case.ends, case.vehicle)
    assert route.ok, route.message
    return route


def sampled(route):
    return route.trajectory.sample(np.linspace(0, route.trajectory.duration, 600))


def test_it_goes_round_the_pillar_and_keeps_its_radius(case, route):
    positions = sampled(route).position
    assert np.abs(positions[[0, -1]] - case.ends).max() <= case.size / 4
    assert route.length > math.dist(*case.ends)
    assert route.domain == case.vehicle.capabilities.domains[0]
    triangles = np.concatenate([box_triangles(*box) for box in case.boxes])
    assert clearance(positions + np.array([0, 0, case.body]), triangles) >= case.vehicle.radius


def test_its_positions_keep_the_limits_that_it_declares(case, route):
    states, limits = sampled(route), case.vehicle.limits
    step = states.time[1]
    velocities = np.diff(states.position, axis=0) / step
    accelerations = np.diff(velocities, axis=0) / step
    reached = {
        "speed": np.linalg.norm(velocities, axis=1),
        "accel": np.linalg.norm(accelerations, axis=1),
        "level_accel": np.linalg.norm(accelerations[:, :2], axis=1),
        "climb": velocities[:, 2],
        "descent": -velocities[:, 2],
    }
    for name, values in reached.items():
        assert values.max() <= (getattr(limits, name) or math.inf) * (1 + 1e-6), name


def test_slices_a_navigator_and_a_batch_give_the_same_route(case, volume, route):
    search = nk.Search(volume, *case.ends, case.vehicle)
    while (sliced := search.step(7)) is None:
        pass
    with nk.Navigator(volume) as navigator:
        live = navigator.plan(*case.ends, case.vehicle)
        assert navigator.is_valid(live)
    (batched,) = nk.plan_many(volume, *case.ends, case.vehicle)
    assert outcome(sliced) == outcome(live) == outcome(batched) == outcome(route)
    assert nk.cost_matrix(volume, case.ends, None, case.vehicle)[0, 1] == route.cost


def test_it_and_its_route_pickle(case, route):
    copy = pickle.loads(pickle.dumps(route))
    assert {copy.vehicle} == {case.vehicle}
    assert np.array_equal(sampled(copy).position, sampled(route).position)


def test_its_profile_shows_its_speed_limit(case, volume, route):
    lines = [shape.y0 for shape in nk.show_profile(volume, route).layout.shapes]
    assert case.vehicle.in_domain(route.domains[0]).limits.speed in lines


def test_it_exports_a_mission_only_if_it_names_an_airframe(case, volume, route, tmp_path):
    path, options = tmp_path / "route.plan", {"origin": nk.LatLon(47, 8, 400), "failsafe": "continue"}
    if airframe := case.vehicle.airframe(route.domain):
        assert nk.export(route, path, **options).vehicle == airframe
        assert nk.check(volume, path, **options)
    else:
        with pytest.raises(nk.InputError, match="export a track"):
            nk.export(route, path, **options)


def test_a_blocked_goal_is_a_failure_with_its_place_and_remedies(case, volume):
    goal = case.at(15, 10)
    route = nk.plan(volume, case.ends[0], goal, case.vehicle)
    status, cause, place, remedies, _ = route.failure
    assert (status, place) == (nk.Status.GOAL_OCCUPIED, goal)
    assert route.message.startswith(cause)
    assert all(str(remedy)[1:] in route.message for remedy in remedies)
    offers_snap = "snap" in [remedy.argument for remedy in remedies]
    assert offers_snap == ("snap" not in case.vehicle.capabilities.unsupported)


def demands(case):
    """By name: whether the vehicle declares it, and the arguments that ask for it."""
    can, (start, goal) = case.vehicle.capabilities, case.ends
    grid = nk.Flow(np.linspace(0, 0.1, 6).reshape(2, 1, 1, 3), size=10)
    in_flow = case.vehicle.in_domain("ground").capabilities.flow  # a hybrid's parts must all take it
    return {
        "hold": (can.can_stop, {"goal": nk.Waypoint(goal, hold=1)}),
        "heading": (can.can_stop, {"heading_deg": 90}),
        "link": (can.can_stop, {"rules": nk.Link(start, goal)}),
        "velocity": (can.takes_velocity, {"start": nk.Waypoint(start, velocity=(1, 0, 0))}),
        "loiter": (can.loiters, {"goal": nk.Loiter(goal)}),
        "runway": (can.uses_runways, {"goal": nk.Runway(goal, 90)}),
        "uniform flow": (in_flow != "none", {"rules": nk.Flow((0.1, 0, 0))}),
        "gridded flow": (in_flow == "grid", {"rules": grid}),
        "partial": ("partial" not in can.unsupported, {"partial": True}),
        "record": ("record" not in can.unsupported, {"record": True}),
        **{domain: (domain in can.domains, {"domain": domain}) for domain in ("air", "ground", "climb", "hybrid")},
    }


@pytest.mark.parametrize("name", list(demands(CASES[Blimp])))
def test_it_takes_what_it_declares_and_refuses_the_rest(case, volume, name):
    is_declared, arguments = demands(case)[name]
    request = dict(zip(("start", "goal"), case.ends, strict=True)) | arguments
    if is_declared:
        assert nk.plan(volume, vehicle=case.vehicle, **request).vehicle == case.vehicle
    else:
        with pytest.raises(nk.InputError):
            nk.plan(volume, vehicle=case.vehicle, **request)
