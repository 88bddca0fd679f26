"""From a structure to the poses that see it, their route, and what is seen from that."""
