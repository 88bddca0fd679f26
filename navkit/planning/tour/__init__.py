"""The stops of a request in order, and the path between each two.

`links` chooses links by lower bounds, and searches only the ways that a choice uses. `_core.tours` orders `via` points
by Or-3opt with a fixed number of kicks. `visit_order` prices the legs of that order and asks again, each round with a
higher markup on unpriced legs.

`_core.cable` keeps a tether taut by moves that sweep only free space. If the cheapest route does not suit the tether,
`unwinding` plans again on a tree of shortest ways from the anchor.
"""
