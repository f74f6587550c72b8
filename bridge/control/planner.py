"""The stream of decisions. Each handler takes an event and the time, and may return a decision."""

import math
from collections.abc import Callable
from typing import Any

from bridge.control.ball_motion import KICK_COOLDOWN_S, BallState, build_ball_state, has_ball_moved
from bridge.control.fusion import (
    FusionResult,
    count_false_detections,
    fuse_observations,
    get_situation_fields,
    is_ball_out,
)
from bridge.control.game_state import GAME_CONTROLLER_TIMEOUT_S, GameStateArbiter
from bridge.control.velocity_filter import VelocityFilter
from bridge.enums import HoldReason, Outcome
from bridge.events import (
    Button,
    Event,
    GameControllerConflict,
    GameControllerPacket,
    Handover,
    Shutdown,
    SimulationOver,
    Tick,
)
from bridge.messages import (
    PEER_TIMEOUT_S,
    Game,
    Localization,
    Message,
    Result,
    Vision,
    build_hold_decision,
    build_kick_decision,
)
from strategy.hysteresis import (
    Plan,
    confirm_preview,
    find_receiver,
    shift_plan,
    update_plan,
    update_preview,
)
from strategy.policy import Policy
from strategy.situation import Situation

STALE_TIMEOUT_S = 0.5  # How long a decision is valid, and how long Localization may be silent.
POSSESSION_MARGIN_M = 0.2  # A plan survives this far beyond the profile's limit, for noise.
BALL_OUT_MARGIN_M = 0.1  # Likewise.
SWING_S = 0.25  # A sighting of an unmoved ball this soon after `kicked` may predate the contact.
MAX_REPORTED_BALL_AGE_S = 1e6

StreamHandler = Callable[[Any, float], Message | None]


class PlannerState:
    """Each attribute needs an entry in the schema of the log's header, bridge.log.snapshot."""

    def __init__(self, boot: int) -> None:
        self.plan_id = boot  # Of the latest plan.
        self.planned_ball: BallState | None = None  # Its ball, until its result arrives.
        # A swing may have begun under any of the consecutive plans for one ball.
        self.first_plan_id = boot
        self.first_ball: BallState = (0.0, 0.0, 0.0, 0.0)
        self.kicked_ball: BallState = self.first_ball
        self.kick_time = -math.inf
        self.localization_time = -math.inf
        self.sender_time = -math.inf
        self.vision: Vision | None = None
        self.vision_time = -math.inf
        self.sighting_time = -math.inf  # When Vision last saw the ball.
        self.hold_reason: HoldReason | None = HoldReason.STALE  # None after a kick decision.


class KickPlanner:
    def __init__(self, policy: Policy, boot: int) -> None:
        """`boot` is a random number below 2**52, from which the ids of plans count up."""
        self.policy = policy
        self.state = PlannerState(boot)
        self.arbiter = GameStateArbiter(policy.profile)
        self.velocity_filter = VelocityFilter()
        self.plan: Plan | None = None
        self.preview: Plan | None = None  # While the stream holds with `not_in_possession`.
        self.situation: Situation | None = None  # Fused from the last `localization`.
        self.false_detection_count = 0
        self.handlers: dict[type[Event], StreamHandler] = {
            Localization: self.handle_localization,
            Vision: self.handle_vision,
            Game: self.handle_game,
            Result: self.handle_result,
            GameControllerPacket: self.handle_packet,
            GameControllerConflict: self.handle_conflict,
            Button: self.handle_button,
            Tick: self.handle_tick,
            Handover: self.handle_handover,
            SimulationOver: self.handle_simulation_over,
            Shutdown: self.handle_shutdown,
        }

    def handle_localization(self, localization: Localization, now: float) -> Message:
        state, seq = self.state, localization.seq
        if localization.t < state.sender_time or now - state.localization_time > STALE_TIMEOUT_S:
            self.plan = self.preview = None
        elapsed = self._get_elapsed_seconds(localization, now)
        situation, input_hold_reason = self.update_situation(localization, now)
        hold_reason = (
            self.arbiter.get_hold_reason(now)
            or (HoldReason.STALE if localization.late else None)
            or self.arbiter.get_rule_hold_reason(now)
            or input_hold_reason
            or (situation and self._get_ball_hold_reason(situation, now))
        )
        if hold_reason and hold_reason is not HoldReason.NOT_IN_POSSESSION:
            return self._begin_hold(hold_reason, seq)
        assert situation
        if hold_reason:
            return self._preview_kick(localization, situation, elapsed)
        return self._plan_kick(localization, situation, elapsed, now)

    def update_situation(self, localization: Localization, now: float) -> FusionResult:
        """Do the part of `handle_localization` that does not depend on the policy's weights."""
        state, elapsed = self.state, self._get_elapsed_seconds(localization, now)
        state.localization_time, state.sender_time = now, localization.t
        fields = get_situation_fields(localization, self.policy.profile)
        self.false_detection_count += count_false_detections(localization, fields)
        situation, hold_reason = fuse_observations(fields, state.vision, now - state.vision_time)
        if situation is None or situation.ball_velocity is None or elapsed > STALE_TIMEOUT_S:
            self.velocity_filter.reset_mean()
        if situation and situation.ball_velocity is not None:
            situation = self._filter_velocity(situation, min(elapsed, STALE_TIMEOUT_S))
        self.arbiter.expire_restart(now)
        self.situation = situation and self.arbiter.apply_rules(situation, now)
        return FusionResult(self.situation, hold_reason)

    def handle_vision(self, vision: Vision, now: float) -> Message | None:
        state, age = self.state, vision.ball_age
        previous_age = state.vision.ball_age if state.vision else None
        # While the age rises, network delay would make one sighting seem later than it was.
        if age is not None and (previous_age is None or age <= previous_age):
            state.sighting_time = now - age
        state.vision, state.vision_time = vision, now
        return self._enforce_game_state(vision, now)

    def handle_game(self, game: Game, now: float) -> Message | None:
        self.arbiter.handle_game(game, now)
        return self._enforce_game_state(game, now)

    def handle_packet(self, packet: GameControllerPacket, now: float) -> Message | None:
        self.arbiter.handle_packet(packet, now)
        return self._enforce_game_state(packet, now)

    def handle_conflict(self, conflict: GameControllerConflict, now: float) -> Message | None:
        self.arbiter.handle_conflict()
        return self._enforce_game_state(conflict, now)

    def handle_button(self, button: Button, now: float) -> Message | None:
        self.arbiter.handle_button(button, now)
        return self._enforce_game_state(button, now)

    def handle_result(self, result: Result, now: float) -> Message | None:
        state = self.state
        if state.first_plan_id <= result.id <= state.plan_id:
            state.first_plan_id, was_kicked = result.id + 1, result.outcome is Outcome.KICKED
            if was_kicked or result.id == state.plan_id:
                self._end_plan(now, was_kicked)
        return self._enforce_game_state(result, now)

    def handle_tick(self, tick: Tick, now: float) -> Message | None:
        is_silent = now - self.state.localization_time > STALE_TIMEOUT_S
        if is_silent and self.state.hold_reason is not HoldReason.STALE:
            return self._begin_hold(HoldReason.STALE)
        return self._enforce_game_state(tick, now)

    def handle_handover(self, handover: Handover, now: float) -> Message | None:
        self._end_plan(now, was_kicked=True)  # The previous Actuation peer may have kicked.
        return self._enforce_game_state(handover, now)

    def handle_simulation_over(self, event: SimulationOver, now: float) -> Message | None:
        self._end_plan(now, was_kicked=False)
        state = self.state
        state.vision, state.vision_time, state.kick_time = None, -math.inf, -math.inf
        self.arbiter.forget_game()
        return self._enforce_game_state(event, now)

    def handle_shutdown(self, _shutdown: Shutdown, _now: float) -> Message:
        return self._begin_hold(HoldReason.SHUTDOWN)

    def get_next_timeout(self, now: float) -> float:
        """Return the seconds until a tick may next cause a decision."""
        deadlines = (
            self.state.localization_time + STALE_TIMEOUT_S,
            self.arbiter.game_time + PEER_TIMEOUT_S,
            self.arbiter.packet_time + GAME_CONTROLLER_TIMEOUT_S,
        )
        return min([deadline for deadline in deadlines if deadline >= now], default=math.inf) - now

    def get_ball_age(self, now: float) -> float:
        """Return the seconds since the ball of `situation` was seen."""
        state = self.state
        if state.vision and state.vision.ball_age is not None:
            return min(state.vision.ball_age + now - state.vision_time, MAX_REPORTED_BALL_AGE_S)
        return now - state.localization_time

    def _enforce_game_state(self, event: Event, now: float) -> Message | None:
        """Stop a plan at once, without waiting for the next `localization`."""
        if self.state.hold_reason not in (None, HoldReason.NOT_IN_POSSESSION):
            return None
        reason = self.arbiter.get_hold_reason(now) or self.arbiter.get_rule_hold_reason(now)
        return self._begin_hold(reason, event.seq) if reason else None

    def _get_elapsed_seconds(self, localization: Localization, now: float) -> float:
        """The sender's clock has no network jitter, but it may stand still or jump."""
        elapsed = localization.t - self.state.sender_time
        return elapsed if 0 < elapsed <= STALE_TIMEOUT_S else now - self.state.localization_time

    def _filter_velocity(self, situation: Situation, elapsed: float) -> Situation:
        assert situation.ball_velocity is not None
        model, previous = self.policy.model, self.situation
        velocity = self.velocity_filter.filter_sample(
            situation.ball_velocity, elapsed, model.deceleration
        )
        if velocity != situation.ball_velocity:
            situation = situation._replace(ball_velocity=velocity)
        if self.velocity_filter.is_settling and self.plan and previous and previous.ball_velocity:
            uncorrected = situation._replace(ball_velocity=previous.ball_velocity)
            predict = self.policy.predict_kick_position
            if offset := predict(situation) - predict(uncorrected):
                self.plan = shift_plan(self.plan, offset)
        return situation

    def _preview_kick(
        self, localization: Localization, situation: Situation, elapsed: float
    ) -> Message:
        preview = update_preview(self.policy, self.preview, situation, elapsed)
        message = self._begin_hold(HoldReason.NOT_IN_POSSESSION, localization.seq)
        receiver = find_receiver(preview, localization.teammates)
        self.preview = preview
        message["preview"] = {**preview.decision._asdict(), "receiver": receiver}
        return message

    def _plan_kick(
        self, localization: Localization, situation: Situation, elapsed: float, now: float
    ) -> Message:
        state, ball = self.state, build_ball_state(situation.ball, situation.ball_velocity)
        # A swinging foot may hide the ball.
        is_consecutive = self.plan or state.hold_reason is HoldReason.NO_BALL
        if self.preview:
            plan = confirm_preview(self.policy, self.preview, situation)
        else:
            plan = update_plan(self.policy, self.plan, situation, elapsed)
        self.plan, self.preview = plan, None
        if plan.frame_count == 1:
            state.plan_id += 1
            if not is_consecutive or has_ball_moved(state.first_ball, ball):
                state.first_plan_id, state.first_ball = state.plan_id, ball
        state.hold_reason, state.planned_ball = None, ball
        return build_kick_decision(
            plan.decision,
            localization.seq,
            receiver=find_receiver(plan, localization.teammates),
            id=state.plan_id,
            expires=now + STALE_TIMEOUT_S,
            ball=ball[:2],
            ball_velocity=ball[2:],
        )

    def _get_ball_hold_reason(self, situation: Situation, now: float) -> HoldReason | None:
        state = self.state
        if is_ball_out(situation.ball, self.policy.profile, BALL_OUT_MARGIN_M if self.plan else 0):
            return HoldReason.BALL_OUT
        if state.kick_time > -math.inf:
            ball = build_ball_state(situation.ball, situation.ball_velocity)
            has_moved = has_ball_moved(state.kicked_ball, ball)
            min_sighting_time = state.kick_time + (0 if has_moved else SWING_S)
            is_seen = state.vision is None or state.sighting_time >= min_sighting_time
            if now - state.kick_time < KICK_COOLDOWN_S and not (has_moved and is_seen):
                return HoldReason.KICKING
            if not is_seen:
                return HoldReason.NO_BALL
            state.kick_time = -math.inf
        limit_m = self.policy.profile.team.possession_m + (POSSESSION_MARGIN_M if self.plan else 0)
        if math.dist(situation.pose[:2], situation.ball) > limit_m:
            return HoldReason.NOT_IN_POSSESSION
        return None

    def _end_plan(self, now: float, was_kicked: bool) -> None:
        state = self.state
        if was_kicked and state.planned_ball:
            state.kicked_ball, state.kick_time = state.planned_ball, now
            self.arbiter.tracker.handle_own_kick(now)
        self.plan = self.preview = state.planned_ball = None
        state.first_plan_id = state.plan_id + 1

    def _begin_hold(self, reason: HoldReason, seq: int | None = None) -> Message:
        self.plan, self.preview, self.state.hold_reason = None, None, reason
        return build_hold_decision(reason, seq)
