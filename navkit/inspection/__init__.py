"""From a structure to the poses that see it, their route, and what is seen from that.

`targets` samples the exposed surface, and `candidates` finds allowed positions until all that can be seen is seen.
`stills` or `video` chooses among them. `report` measures the real route on other samples, and `api` plans again if that
falls short.
"""

from navkit.inspection.api import inspect
from navkit.inspection.measure import Coverage, coverage

__all__ = ["Coverage", "coverage", "inspect"]
