"""Oracles, generated worlds and sample files that the tests share."""
