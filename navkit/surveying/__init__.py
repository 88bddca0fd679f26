"""From an area to the lines that cover it, their route, and what is seen from that."""

from navkit.surveying.api import survey
from navkit.surveying.result import CoveragePlan, Missed, Photos

__all__ = ["CoveragePlan", "Missed", "Photos", "survey"]
