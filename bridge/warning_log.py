"""Warnings from the controller. `logging` takes 0.8 MB, so it is imported only for the first."""


def log_warning(logger_name: str, message: str, *arguments: object) -> None:
    """Without any configuration, `logging` prints the warning to standard error."""
    import logging

    logging.getLogger(logger_name).warning(message, *arguments)
