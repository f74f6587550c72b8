"""A module per verb, each with `add_arguments(parser)` and `run_command(arguments)`."""
