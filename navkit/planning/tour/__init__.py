"""The stops of a request in order, and the path between each two."""
