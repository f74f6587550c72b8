"""The feature sets that a policy can tile."""
