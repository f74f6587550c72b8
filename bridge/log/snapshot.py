"""The schema of the planner's state in a log's header.

The keys are part of the log format and never change. The attributes that they map to may be
renamed freely. A key that an earlier release did not write leaves its attribute at the default.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from bridge.control.game_state import get_packet_restart
from bridge.control.planner import KickPlanner
from bridge.control.restarts import Owner, Restart
from bridge.enums import HoldReason
from bridge.events import EVENT_CLASSES, Event, GameControllerPacket
from bridge.messages import Message
from strategy.hysteresis import Plan, compute_stance_offset
from strategy.kick_variants import resolve_command
from strategy.policy import Policy
from strategy.profile import Profile
from strategy.rules import Restriction, get_indirect_rule, get_restart_restriction, parse_set_play
from strategy.situation import Decision

# The order of the values in a decision that is stored as an array, as the first release did.
DECISION_ARRAY_KEYS = ("kick", "heading", "direction", "target", "stance", "intent", "value")
FIRST_RELEASE_RULE_KEYS = (
    "our_kick_off", "awaiting_teammate", "awaiting_anyone", "resting_ball", "only_teammates",
)  # fmt: skip


class StoredField(NamedTuple):
    attribute: str
    encode: Callable[[Any], Any] = lambda value: value
    decode: Callable[[Any], Any] = lambda value: value


def decode_event(fields: Message) -> Event:
    return EVENT_CLASSES[fields["type"]].from_fields(fields)


def decode_decision(stored: Message | list[Any]) -> Decision:
    """`stored` may be a whole `decision` message."""
    if isinstance(stored, list):
        stored = dict(zip(DECISION_ARRAY_KEYS, stored, strict=True))
    return Decision(**{name: stored[name] for name in Decision._fields if name in stored})


def define_event_field(attribute: str) -> StoredField:
    return StoredField(
        attribute,
        lambda event: event and vars(event),
        lambda fields: decode_event(fields) if fields else None,
    )


def define_restart_field(attribute: str) -> StoredField:
    return StoredField(
        attribute,
        lambda restart: restart and list(restart),
        lambda values: Restart(values[0], Owner(values[1]), *values[2:]) if values else None,
    )


def define_restriction_field(attribute: str) -> StoredField:
    return StoredField(
        attribute,
        lambda value: Restriction(value).name.lower(),
        lambda name: Restriction[name.upper()],
    )


PLANNER_SCHEMA = {
    "id": StoredField("plan_id"),
    "planned_ball": StoredField("planned_ball"),
    "first_id": StoredField("first_plan_id"),
    "first_ball": StoredField("first_ball"),
    "kicked_ball": StoredField("kicked_ball"),
    "kicked_at": StoredField("kick_time"),
    "localized_at": StoredField("localization_time"),
    "sender_time": StoredField("sender_time"),
    "vision": define_event_field("vision"),
    "vision_at": StoredField("vision_time"),
    "sighted_at": StoredField("sighting_time"),
    "state": StoredField(
        "hold_reason",
        lambda reason: reason or "kick",
        lambda state: None if state == "kick" else HoldReason(state),
    ),
}
ARBITER_SCHEMA = {
    "button": StoredField("button"),
    "game": define_event_field("game"),
    "game_at": StoredField("game_time"),
    "referee": define_event_field("packet"),
    "referee_at": StoredField("packet_time"),
    "conflict": StoredField("has_conflict"),
}
TRACKER_SCHEMA = {
    "restart": define_restart_field("restart"),
    "started_at": StoredField("start_time"),
    "ended_restart": define_restart_field("ended_restart"),
    "ended_at": StoredField("end_time"),
    "teammate_touched_at": StoredField("teammate_touch_time"),
    "expired_ball": StoredField("expired_ball"),
    "restriction": define_restriction_field("restriction"),
    "league_restriction": define_restriction_field("league_restriction"),
    "taker": StoredField("is_taker"),
}
TOUCH_SCHEMA = {
    "anchor": StoredField("anchor"),
    "anchored_at": StoredField("anchor_time"),
    "roll_origin": StoredField("roll_origin"),
    "contact": StoredField("contact_position"),
    "contact_rested": StoredField("has_contact_rested"),
    "only_teammates": StoredField("is_teammate_contact"),
}
VELOCITY_SCHEMA = {
    "mean": StoredField("mean"),
    "mean_count": StoredField("mean_count"),
    "last_sample": StoredField("last_sample"),
    "noise_variance": StoredField("noise_variance"),
    "noise_count": StoredField("noise_count"),
}
PLAN_SCHEMA = {
    "decision": StoredField("decision", Decision._asdict, decode_decision),
    "may_score": StoredField("may_score"),
    "set_play": StoredField("set_play"),
    "first_ball": StoredField("initial_ball"),
    "ball": StoredField("mean_ball"),
    "first_opponents": StoredField("initial_opponents"),
    "reviewed_opponents": StoredField("reference_opponents"),
    "rolling": StoredField("is_rolling"),
    "sightings": StoredField("frame_count"),
    "changes_of_mind": StoredField("switch_count"),
    "breached_seconds": StoredField("violation_seconds"),
    "cut_off_seconds": StoredField("blocked_seconds"),
    "stirred_seconds": StoredField("scene_change_seconds"),
    "outdone_seconds": StoredField("outscored_seconds"),
    "stance_offset": StoredField("stance_offset"),
    "receiver": StoredField("receiver_position"),
    "unevaluated_seconds": StoredField("unevaluated_seconds"),
    "evaluated_ball": StoredField("evaluated_ball"),
    "min_confidence": StoredField("min_confidence"),
    "marginal": StoredField("is_marginal"),
    "teammate_in_lane": StoredField("had_teammate_in_lane"),
}


def list_sections(planner: KickPlanner) -> list[tuple[str, object, Mapping[str, StoredField]]]:
    """Return each mutable part of the planner, with its key in the snapshot and its schema."""
    return [
        ("memory", planner.state, PLANNER_SCHEMA),
        ("permission", planner.arbiter, ARBITER_SCHEMA),
        ("rules", planner.arbiter.tracker, TRACKER_SCHEMA),
        ("touches", planner.arbiter.tracker.touches, TOUCH_SCHEMA),
        ("velocity", planner.velocity_filter, VELOCITY_SCHEMA),
    ]


def take_snapshot(planner: KickPlanner) -> Message:
    """Return all that `restore_snapshot` needs to continue from the planner's present state."""
    snapshot = {key: encode_section(part, schema) for key, part, schema in list_sections(planner)}
    plans = {"plan": planner.plan, "preview": planner.preview}
    return snapshot | {
        key: plan and encode_section(plan, PLAN_SCHEMA) for key, plan in plans.items()
    }


def restore_snapshot(planner: KickPlanner, snapshot: Message) -> None:
    if "rules" not in snapshot:
        snapshot = upgrade_first_release_snapshot(snapshot, planner.policy.profile)
    for key, part, schema in list_sections(planner):
        vars(part).update(decode_section(snapshot, key, schema))
    planner.plan, planner.preview = (
        decode_plan(snapshot, key, planner.policy) for key in ("plan", "preview")
    )


def decode_plan(snapshot: Message, key: str, policy: Policy) -> Plan | None:
    """Return None if there is no plan, or if `policy` is another one that lacks its kick."""
    plan = Plan(**decode_section(snapshot, key, PLAN_SCHEMA)) if snapshot.get(key) else None
    if plan is None or plan.decision.kick not in policy.profile.kicks:
        return None
    decision = complete_decision(plan.decision, policy.profile)
    return plan._replace(decision=decision, stance_offset=compute_stance_offset(policy, decision))


def complete_decision(decision: Decision, profile: Profile) -> Decision:
    """The first release stored no range, because every kick had a fixed one."""
    if decision.range:
        return decision
    return decision._replace(range=resolve_command(profile, decision.to_command()).range_m)


def upgrade_first_release_snapshot(snapshot: Message, profile: Profile) -> Message:
    """The first release kept the state of the rules in `permission`, and had no filter."""
    permission = dict(snapshot["permission"])
    is_our_kick_off, awaits_teammate, awaits_anyone, contact, is_teammate_contact = (
        permission.pop(key, None) for key in FIRST_RELEASE_RULE_KEYS
    )
    packet = permission.get("referee")
    restart = get_packet_restart(GameControllerPacket.from_fields(packet)) if packet else None
    if is_our_kick_off and not restart:
        restart = Restart("kick_off", Owner.OURS)
    restriction = Restriction.NONE
    if packet and awaits_teammate:
        set_play = parse_set_play(restart.set_play if restart else None)
        restriction = get_restart_restriction(get_indirect_rule(profile), set_play)
    rules = {
        "restart": restart,
        "started_at": permission["referee_at"],
        "restriction": restriction.name,
        "league_restriction": "until_other_touch" if awaits_anyone else "none",
    }
    touches = {
        "contact": contact,
        "contact_rested": bool(contact),
        "only_teammates": bool(is_teammate_contact),
    }
    sections = {"permission": permission, "rules": rules, "touches": touches, "velocity": {}}
    return snapshot | sections


def encode_section(source: object, schema: Mapping[str, StoredField]) -> Message:
    return {key: field.encode(getattr(source, field.attribute)) for key, field in schema.items()}


def decode_section(
    snapshot: Message, section: str, schema: Mapping[str, StoredField]
) -> dict[str, Any]:
    """Return the values by attribute name. ValueError names a key that cannot be used."""
    attributes = {}
    for key, value in snapshot[section].items():
        if key not in schema:
            raise ValueError(f"state.{section} has the unknown key {key!r:.40}")
        try:
            attributes[schema[key].attribute] = schema[key].decode(value)
        except (TypeError, ValueError, LookupError):
            raise ValueError(f"state.{section}.{key} has the invalid value {value!r:.40}") from None
    return attributes
