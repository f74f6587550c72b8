"""Analysis of controller logs and of single decisions."""
