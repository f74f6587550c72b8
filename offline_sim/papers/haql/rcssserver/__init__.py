"""The HAQL experiments on the RoboCup 2D soccer server, which the user supplies."""
