"""Agents: everything that can choose kicks in a simulated match."""
