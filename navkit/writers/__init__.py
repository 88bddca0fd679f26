"""From a route to a file."""

from navkit.writers.files import check_path, export

__all__ = ["check_path", "export"]
