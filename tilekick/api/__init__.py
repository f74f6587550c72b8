"""The functions that the tilekick package exports."""
