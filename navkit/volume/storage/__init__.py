"""The volume file."""
