"""Learning from the decisions and scores of an outside simulator."""
