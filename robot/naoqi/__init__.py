"""Walks and kicks with a stock NAO, through NAOqi 2.8.

A host runs `probe`, `practice`, `stopwatch` and `rest` by name inside whichever release a robot
holds, so their module paths and JSON keys are an interface between versions.
"""
