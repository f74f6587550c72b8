"""The simulator as a Gymnasium environment, for other learners."""
