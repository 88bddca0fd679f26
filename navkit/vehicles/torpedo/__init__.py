"""Torpedoes: a wing under water, with its dives, its drift and its fixes."""
