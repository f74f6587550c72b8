"""Errors, file access and configuration parsing, shared by every package."""
