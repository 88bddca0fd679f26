"""Why there is no route, and what to change."""
