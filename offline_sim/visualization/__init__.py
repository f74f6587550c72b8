"""Matplotlib charts, and the HTML match viewer."""
