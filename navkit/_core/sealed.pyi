import numpy as np
from numpy.typing import NDArray

from navkit._core.graph import Graph

def sealed_boxes(graph: Graph, chunk: int) -> NDArray[np.int32]: ...
