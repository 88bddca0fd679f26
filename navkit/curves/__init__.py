"""Splines with arc length and frames. Lengths are metres; a frame's x is the tangent, y left and z up."""

from navkit.curves.curve import Curve
from navkit.curves.samples import Samples
from navkit.curves.splines import Bezier, CatmullRom

__all__ = ["Bezier", "CatmullRom", "Curve", "Samples"]
