"""One line of text for each event of the virtual NAO that a user would notice."""

import math
from typing import Any

from tilekick.nao.virtual_robot import Event


def format_event(event: Event) -> str | None:
    match event:
        case {"event": "motion", "name": name, "arguments": arguments}:
            return format_motion(name, arguments)
        case {"event": "decision", "action": "kick", "kick": kick, "target": [x, y]}:
            foot = f" with the {event['foot']} foot" if event.get("foot") else ""
            return f"the controller chooses {kick}{foot}, toward ({x:z.2f}, {y:z.2f})"
        case {"event": "decision", "reason": "no_ball" | "lost" as reason}:
            return f"the controller holds: {reason}"
        case {"event": "touch", "by": by, "range": range_m, "direction": direction}:
            verb = "kicks" if by == "foot" else "pushes"
            return f"{verb} the ball {range_m:.2f} m, at {math.degrees(direction):z.0f} degrees"
        case {"event": "goal", "goals": [ours, theirs]}:
            return f"goal: {ours} to {theirs}"
        case {"event": "out"}:
            return "the ball is off the field"
        case {"event": "fall", "cause": cause}:
            return f"falls: {cause}"
        case {"event": "move_failed", "cause": cause}:
            return f"NAOqi ends the move, with cause {cause}"
        case {"event": "speech", "text": text}:
            return f"says {text!r}"
        case {"event": "violation", "name": name, "rule": rule}:
            return f"{name} breaks a rule of the NAOqi manual: {rule}"
    return None


def format_motion(name: str, arguments: list[Any]) -> str | None:
    match name, arguments:
        case "setState", [state]:
            return f"sets Autonomous Life to {state}"
        case "wakeUp", _:
            return "switches its motors on"
        case "rest", _:
            return "crouches and switches its motors off"
        case "goToPosture", [posture, _]:
            return f"goes to the posture {posture}"
        case "moveTo", [x, y, turn, *_]:
            degrees = math.degrees(turn)
            return f"walks {x:z.2f} m ahead and {y:z.2f} m left, turning {degrees:z.0f} degrees"
        case "moveToward", [x, y, turn, *_]:
            return f"walks at ({x:g}, {y:g}, {turn:g}) of its top speeds"
        case "wbGoToBalance", ["LLeg" | "RLeg" as leg, _]:
            return f"shifts its weight onto {leg}"
        case "positionInterpolations" | "transformInterpolations", _:
            return "swings its free leg"
        case "angleInterpolation" | "angleInterpolationBezier", _:
            return "plays keyframes"
    return None
