"""Worlds that only `evaluate` plays in. Nothing is trained, tuned or selected on them."""
