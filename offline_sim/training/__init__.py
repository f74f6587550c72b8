"""The learner, and the training of policies with it."""
