"""The simulator, and all that learns from it or measures with it, on a host."""
