"""Points as tables of text."""
