"""From sources to a `Volume`."""
