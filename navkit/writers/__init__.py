"""From a route to a file."""

from navkit.writers.files import export

__all__ = ["export"]
