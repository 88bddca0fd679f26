"""From a structure to the poses that see it, their route, and what is seen from that."""

from navkit.inspection.api import inspect
from navkit.inspection.measure import Coverage, coverage

__all__ = ["Coverage", "coverage", "inspect"]
