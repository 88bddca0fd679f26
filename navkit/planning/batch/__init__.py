"""Many starts or goals in one call."""
