"""The job that every command runs, from a file or from flags."""
