"""Edits and masks on top of a built volume."""
