"""Numba compilation: decorators, overloads and the on-disk cache."""
