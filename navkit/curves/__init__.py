"""Splines with arc length, frames and sweeps. Lengths are metres; a frame's x is the tangent, y left and z up."""

from navkit.curves._dubins import Dubins, dubins
from navkit.curves.curve import Curve, Samples
from navkit.curves.splines import Bezier, CatmullRom
from navkit.curves.sweeps import ribbon, sweep, tube

__all__ = ["Bezier", "CatmullRom", "Curve", "Dubins", "Samples", "dubins", "ribbon", "sweep", "tube"]
