"""The flight report: one page with a verdict, figures, pictures and settings."""
