"""The controller's log: its format, its writer and its replay."""
