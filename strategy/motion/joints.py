"""The NAO's joints and their limits, from the joint and motor pages of the NAOqi 2.8 manual."""

from typing import NamedTuple


class Joint(NamedTuple):
    min_angle: float  # Radians; a hand ranges from 0 to 1.
    max_angle: float
    max_speed: float  # Radians per second.
    standing_angle: float  # Approximate, in NAOqi's StandInit posture.


class CoupledLimit(NamedTuple):
    """A joint's range as a piecewise linear function of another's angle, where shells collide."""

    driver: str
    rows: tuple[tuple[float, float, float], ...]  # The driver's angle, the minimum and the maximum.


HEAD = {
    "HeadYaw": Joint(-2.0857, 2.0857, 8.27, 0.0),
    "HeadPitch": Joint(-0.6720, 0.5149, 7.19, 0.0),
}
LEFT_ARM = {
    "ShoulderPitch": Joint(-2.0857, 2.0857, 8.27, 1.4),
    "ShoulderRoll": Joint(-0.3142, 1.3265, 7.19, 0.3),
    "ElbowYaw": Joint(-2.0857, 2.0857, 8.27, -1.39),
    "ElbowRoll": Joint(-1.5446, -0.0349, 7.19, -1.0),
    "WristYaw": Joint(-1.8238, 1.8238, 24.6, 0.0),
    "Hand": Joint(0.0, 1.0, 8.33, 0.25),
}
LEFT_LEG = {
    "HipYawPitch": Joint(-1.1453, 0.7408, 4.16, 0.0),
    "HipRoll": Joint(-0.3795, 0.7905, 4.16, 0.0),
    "HipPitch": Joint(-1.5359, 0.4841, 6.40, -0.45),
    "KneePitch": Joint(-0.0923, 2.1125, 6.40, 0.70),
    "AnklePitch": Joint(-1.1895, 0.9227, 6.40, -0.35),
    "AnkleRoll": Joint(-0.3979, 0.7690, 4.16, 0.0),
}
LEFT_ANKLE_ROLL_BY_PITCH = (
    (-1.1894, -0.0499, 0.0750),
    (-0.8400, -0.1799, 0.1700),
    (-0.7001, -0.3979, 0.2201),
    (-0.4499, -0.3979, 0.7690),
    (0.1000, -0.3979, 0.7690),
    (0.3499, -0.3979, 0.5505),
    (0.9228, 0.0, 0.0499),
)
HEAD_PITCH_BY_YAW = (  # It is symmetric in yaw.
    (0.0, -0.6720, 0.5149),
    (0.4861, -0.6720, 0.4220),
    (0.7561, -0.5480, 0.3700),
    (0.9030, -0.4800, 0.3300),
    (1.0900, -0.4300, 0.3000),
    (1.5270, -0.3300, 0.2000),
    (2.0860, -0.4491, 0.3300),
)


def mirror_joint(name: str, left: Joint) -> Joint:
    if not name.endswith(("Roll", "Yaw")):
        return left
    return Joint(-left.max_angle, -left.min_angle, left.max_speed, -left.standing_angle)


JOINTS = {
    **HEAD,
    **{f"L{name}": joint for name, joint in (LEFT_ARM | LEFT_LEG).items()},
    **{f"R{name}": mirror_joint(name, joint) for name, joint in (LEFT_ARM | LEFT_LEG).items()},
}
MOTORS = [name for name in JOINTS if name != "RHipYawPitch"]  # One motor turns both hips.
LEG_JOINTS = [name for name in JOINTS if name[1:] in LEFT_LEG]
STANDING_POSE = {name: joint.standing_angle for name, joint in JOINTS.items()}
COUPLED_LIMITS = {
    "LAnkleRoll": CoupledLimit("LAnklePitch", LEFT_ANKLE_ROLL_BY_PITCH),
    "RAnkleRoll": CoupledLimit(
        "RAnklePitch", tuple((pitch, -high, -low) for pitch, low, high in LEFT_ANKLE_ROLL_BY_PITCH)
    ),
    "HeadPitch": CoupledLimit(
        "HeadYaw",
        (*((-yaw, low, high) for yaw, low, high in HEAD_PITCH_BY_YAW[:0:-1]), *HEAD_PITCH_BY_YAW),
    ),
}
