"""From a route to a file."""

from navkit.writers.dispatch import export

__all__ = ["export"]
