"""From an area to the lines that cover it, their route, and what is seen from that.

`lanes` lays lanes in plan view. `heights` finds the free part of the height band at stations along each lane, and
`profiles` finds a minimum-link path through that. `order` orders the pieces, which `api` hands to `plan` as `Line`s.
"""

from navkit.surveying.api import survey
from navkit.surveying.result import CoveragePlan, Missed, Photos

__all__ = ["CoveragePlan", "Missed", "Photos", "survey"]
