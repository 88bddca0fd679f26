"""Costs and distances to shapes, by dense sampling and by shapely. Of navkit it uses only the shapes' attributes."""

from itertools import pairwise, product

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra


def along(points, step):
    """The middles of short pieces of a polyline, and their lengths."""
    middles, lengths = [], []
    for a, b in pairwise(np.asarray(points, float)):
        count = int(np.linalg.norm(b - a) / step) + 1
        middles.append(a + (np.arange(count)[:, None] + 0.5) / count * (b - a))
        lengths.append(np.full(count, np.linalg.norm(b - a) / count))
    return np.concatenate(middles), np.concatenate(lengths)


def tracks(route, step=0.02):
    """Points all along the legs, and along the trajectory if there is one."""
    points = np.concatenate([route.points, along(route.points, step)[0]])
    if route.trajectory is None:
        return points
    times = np.arange(0, route.trajectory.duration, step / route.vehicle.max_speed)
    return np.concatenate([points, route.trajectory.sample(times).position])


def depth_in(shape, points):
    """The distance to the shape's surface: positive inside, negative outside."""
    return depth_at(shape, points[:, :2], points[:, 2])


def depth_at(shape, xy, z):
    """The same for places in plan view and heights that broadcast, so that a grid's columns are measured once."""
    kind = type(shape).__name__
    if kind == "Sphere":
        return shape.radius - np.hypot(np.linalg.norm(xy - shape.centre[:2], axis=-1), z - shape.centre[2])
    if kind == "Cylinder":
        level = shape.radius - np.linalg.norm(xy - shape.centre, axis=-1)
    elif kind == "Box":
        within = np.minimum(xy - shape.low[:2], shape.high[:2] - xy)
        level = within.min(axis=-1).clip(0) - np.linalg.norm(within.clip(max=0), axis=-1)
    else:
        area = shapely.Polygon(shape.outline, shape.holes)
        level = shapely.distance(area.boundary, shapely.points(xy))
        level = np.where(shapely.contains_xy(area, xy[..., 0], xy[..., 1]), level, -level)
    floor, ceiling = (shape.low[2], shape.high[2]) if kind == "Box" else (shape.floor, shape.ceiling)
    upright = np.minimum(z - floor, ceiling - z)
    return np.where((level < 0) & (upright < 0), -np.hypot(level, upright), np.minimum(level, upright))


def factors(rules, points):
    result = np.ones(len(points))
    for rule in rules:
        if hasattr(rule, "values"):
            cells = np.floor((points - rule.origin) / rule.size).astype(int)
            inside = ((cells >= 0) & (cells < rule.values.shape)).all(axis=1)
            result[inside] *= rule.values[tuple(cells[inside].T)]
        else:
            result[np.any([depth_in(shape, points) >= 0 for shape in rule.shapes], axis=0)] *= rule.cost
    return result


def cost_along(rules, points, step=0.005):
    middles, lengths = along(points, step)
    return float(factors(rules, middles) @ lengths)


def grid_costs(blocked, weights, start):
    """Dijkstra's over 26 neighbours from a cell to all. A move cuts no corner, and pays half to each end."""
    numbers = np.arange(blocked.size).reshape(blocked.shape)
    free = np.pad(~blocked, 1)
    rows, columns, costs = [], [], []
    for move in product((-1, 0, 1), repeat=3):
        if move <= (0, 0, 0):
            continue
        is_open = ~blocked
        for part in product(*({0, step} for step in move)):
            is_open = (
                is_open
                & free[tuple(slice(1 + step, 1 + step + side) for step, side in zip(part, blocked.shape, strict=True))]
            )
        here = np.argwhere(is_open)
        rows.append(numbers[tuple(here.T)])
        columns.append(numbers[tuple((here + move).T)])
        costs.append(np.linalg.norm(move) * (weights.flat[rows[-1]] + weights.flat[columns[-1]]) / 2)
    graph = coo_array((np.concatenate(costs), (np.concatenate(rows), np.concatenate(columns))), (blocked.size,) * 2)
    return dijkstra(graph.tocsr(), directed=False, indices=numbers[tuple(start)]).reshape(blocked.shape)
