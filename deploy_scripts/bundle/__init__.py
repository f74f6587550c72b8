"""The archives that a deployment uploads: the Python runtime and the release."""
