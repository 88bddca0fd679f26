"""Plumbing that every package uses: validation of arguments, files, text and warnings."""
