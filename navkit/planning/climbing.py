"""To be written."""

from __future__ import annotations


class ClimbSurface:
    def __init__(self, request, vehicle):
        raise NotImplementedError
