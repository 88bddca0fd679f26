"""From a route to a file."""

from navkit.writers.files import check_format, export

__all__ = ["check_format", "export"]
