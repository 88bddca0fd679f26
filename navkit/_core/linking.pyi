from collections.abc import Sequence

from navkit._core.bitgrid import BitGrid
from navkit._core.links import PortalGraph

def build_portal_graph(grid: BitGrid, low: Sequence[int], volume_size: Sequence[int], level: int) -> PortalGraph: ...
