"""A match or a log as one HTML page that needs nothing else."""
