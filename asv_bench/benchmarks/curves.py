"""Editing one anchor of a long curve, which bakes only the segments beside it, against baking all of it."""

from __future__ import annotations

import numpy as np

import navkit as nk


class Edits:
    def setup(self) -> None:
        self.anchors = np.random.default_rng(0).normal(size=(1000, 3)).cumsum(axis=0)
        self.curve = nk.curves.CatmullRom(self.anchors)
        self.curve.evenly(2)  # which bakes the frames

    def time_fresh_curve(self) -> None:
        nk.curves.CatmullRom(self.anchors).evenly(2)

    def time_one_anchor(self) -> None:
        self.curve.with_anchor(500, self.anchors[500] + 1).evenly(2)
