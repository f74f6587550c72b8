"""Configures NAOqi's external-collision reflex, which stops a walk before an obstacle.

Its default distances keep the robot 0.1 to 0.4 m from a goal post, which is too far to reach a ball
there. So after the reflex has stopped a move, the robot walks at its slowest with shorter
distances, until its next kick. The reflex itself stays on.
"""

import math
from typing import Any, NamedTuple

from robot.naoqi.session import NaoqiCallError, NaoqiSession
from robot.naoqi.tracking import Pose


class SecurityDistances(NamedTuple):
    tangential_m: float  # From any obstacle.
    orthogonal_m: float  # From an obstacle ahead, at full speed.


DEFAULT_DISTANCES = SecurityDistances(0.1, 0.4)
CLOSE_RANGE_DISTANCES = SecurityDistances(0.02, 0.05)


class ObstacleError(NaoqiCallError):
    def __init__(self, message: str, position: complex | None) -> None:
        """`position` is the obstacle's in the robot frame, if NAOqi gave it."""
        super().__init__(message)
        self.position = position


def build_move_error(move_failure: Any, odometry: Pose) -> NaoqiCallError:
    """Explain a `moveTo` that returned False, from the value of `ALMotion/MoveFailed`."""
    match move_failure:
        case [str(cause), status, *details]:
            verb = "stopped" if status else "did not start"
            message = f"NAOqi {verb} ALMotion.moveTo, with cause {cause[:60]}"
        case _:
            return NaoqiCallError("NAOqi could not complete ALMotion.moveTo, and gave no cause")
    if cause != "Safety":
        return NaoqiCallError(message)
    match details:
        case [[int() | float() as x, int() | float() as y, *_], *_] if math.isfinite(x + y):
            position = odometry.transform_to_local(complex(x, y))
            where = f"{position.real:.2f} m ahead and {position.imag:.2f} m to the left"
            return ObstacleError(f"{message}: an obstacle is {where}", position)
    return ObstacleError(f"{message}: an obstacle is near", None)


class ObstacleReflex:
    def __init__(self, is_enabled: bool) -> None:
        self.is_enabled = is_enabled
        self.is_close_range = False
        self._normal_distances = DEFAULT_DISTANCES

    def configure(self, session: NaoqiSession) -> None:
        """Autonomous Life resets the reflex, and a killed process may have left it changed."""
        session.call("ALMotion.setExternalCollisionProtectionEnabled", "Move", self.is_enabled)
        current = SecurityDistances(
            session.call("ALMotion.getTangentialSecurityDistance"),
            session.call("ALMotion.getOrthogonalSecurityDistance"),
        )
        self._normal_distances = SecurityDistances(*map(max, current, DEFAULT_DISTANCES))
        self._set_distances(session, self._normal_distances)
        self.is_close_range = False

    def set_close_range(self, session: NaoqiSession, is_close_range: bool) -> None:
        if is_close_range != self.is_close_range:
            distances = CLOSE_RANGE_DISTANCES if is_close_range else self._normal_distances
            self._set_distances(session, distances)
            self.is_close_range = is_close_range

    def restore(self, session: NaoqiSession) -> None:
        """Leave the full protection to whichever program drives the robot next."""
        self.set_close_range(session, False)
        if not self.is_enabled:
            session.call("ALMotion.setExternalCollisionProtectionEnabled", "Move", True)

    def _set_distances(self, session: NaoqiSession, distances: SecurityDistances) -> None:
        # In this order, because NAOqi raises the orthogonal distance to the tangential one.
        session.call("ALMotion.setTangentialSecurityDistance", distances.tangential_m)
        session.call("ALMotion.setOrthogonalSecurityDistance", distances.orthogonal_m)
