"""The hand-written strategies that policies are trained and measured against."""
