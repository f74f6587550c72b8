"""The values of the `actuation` setting. An actuator's module is imported only when chosen."""

from typing import Any

NO_ACTUATION = "none"
ACTUATOR_CLASS_PATHS = {"naoqi": "robot.naoqi.actuator:NaoqiActuator"}
ACTUATION_NAMES = (NO_ACTUATION, *ACTUATOR_CLASS_PATHS)


def load_actuator_class(name: str) -> Any:
    """Return the `Actuator` subclass registered as `name`, or None for `NO_ACTUATION`."""
    if name == NO_ACTUATION:
        return None
    import pkgutil

    return pkgutil.resolve_name(ACTUATOR_CLASS_PATHS[name])
