"""To be written."""

from __future__ import annotations


class WalkSurface:
    def __init__(self, request, vehicle):
        raise NotImplementedError
