"""Whether a path, a route or a mission is clear."""

from navkit.checking.api import check
from navkit.checking.checker import Check
from navkit.checking.simulation import simulate

__all__ = ["Check", "check", "simulate"]
