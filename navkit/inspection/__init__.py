"""From a structure to the poses that see it, their route, and what is seen from that."""

from navkit.inspection.api import inspect

__all__ = ["inspect"]
