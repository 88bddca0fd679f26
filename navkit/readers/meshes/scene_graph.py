"""Scene graphs, flattened: every instance of every part, in its place."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.readers.model import Part, merged

_Node = TypeVar("_Node", bound=Hashable)

# Instances of instances let a file of a few kilobytes describe more than any memory holds.
_MAX_ROWS = 200_000_000  # vertices and triangles, 24 bytes each
_MAX_NODES = 2_000_000


class _Branch(NamedTuple):
    matrix: Floats
    parts: list[Part]
    children: list[_Branch]
    rows: int
    nodes: int


def flatten(
    roots: Sequence[_Node],
    contents: Callable[[_Node], tuple[Sequence[Part], Sequence[_Node]]],
    matrix: Callable[[_Node], Floats],
) -> Part:
    """Merges all that hangs from `roots`.

    `contents` gives a node's parts and children, and `matrix` its place in its parent.

    `matrix` is asked only of nodes that lead to geometry, so an odd camera does not get a file refused.
    """
    branches: dict[_Node, _Branch | None] = {}
    unfinished: set[_Node] = set()

    def branch(node: _Node) -> _Branch | None:
        if node not in branches:
            if node in unfinished:
                raise InputError("a node of its scene contains itself")
            unfinished.add(node)
            all_parts, child_nodes = contents(node)
            parts = [part for part in all_parts if len(part.faces)]
            children = list(filter(None, map(branch, child_nodes)))
            branches[node] = _branch(matrix(node), parts, children) if parts or children else None
        return branches[node]

    placed: list[Part] = []
    stack: list[tuple[_Branch, Floats]] = [(_branch(np.eye(4), [], list(filter(None, map(branch, roots)))), np.eye(4))]
    while stack:
        current, parent = stack.pop()
        world = product(parent, current.matrix)
        placed.extend(part.moved(world) for part in current.parts)
        stack.extend((child, world) for child in reversed(current.children))
    return merged(placed)


def product(outer: Floats, inner: Floats) -> Floats:
    """Computes `outer @ inner`, rounded the same way on every machine."""
    return np.asarray((outer[:, :, None] * inner).sum(axis=1))


def check_size(rows: int, nodes: int) -> None:
    if rows > _MAX_ROWS or nodes > _MAX_NODES:
        raise InputError(
            f"its instances expand to more than {_MAX_ROWS:,} vertices and triangles or {_MAX_NODES:,} nodes: "
            "simplify the model"
        )


def _branch(matrix: Floats, parts: list[Part], children: list[_Branch]) -> _Branch:
    rows = sum(len(part.vertices) + len(part.faces) for part in parts) + sum(child.rows for child in children)
    nodes = 1 + len(parts) + sum(child.nodes for child in children)
    check_size(rows, nodes)
    return _Branch(matrix, parts, children, rows, nodes)
