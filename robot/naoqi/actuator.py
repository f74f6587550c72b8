"""The actuator that executes the controller's commands on a NAO, in a thread of its own."""

import cmath
import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, override

from bridge.control.fusion import MIN_CONFIDENCE
from bridge.enums import HoldReason, Outcome
from bridge.messages import Message
from robot.actuators.base import Actuator, ButtonCallback
from robot.actuators.motion_state import NEUTRAL_HOLDS, NOT_PLAYING_HOLDS
from robot.naoqi import alignment
from robot.naoqi.alignment import Move
from robot.naoqi.chest_button import Gesture
from robot.naoqi.command_subscriber import CommandSubscriber
from robot.naoqi.monitor import ContinueCondition, MotionInterruptedError, SafetyMonitor
from robot.naoqi.motion_executor import MotionExecutor
from robot.naoqi.motions import Dribble, adapt_motion, get_kick_motions
from robot.naoqi.obstacle_reflex import ObstacleError
from robot.naoqi.red_ball import BALL_OUT, Gaze, RedBallPerception, generate_search_steps
from robot.naoqi.safety import RetryBudget
from robot.naoqi.session import NaoqiCallError, NaoqiConnectionError
from robot.naoqi.settings import check_start
from robot.naoqi.tracking import Pose
from robot.settings import Settings
from strategy.kick_variants import KickCommand, KickVariant, resolve_command
from strategy.profile import Profile
from strategy.support.errors import UserError

logger = logging.getLogger(__name__)

RECONNECT_DELAY_S = 0.5
SETTLE_S = 0.25  # For this long after a motion, input still describes the robot before it.
REST_RETRY_S = 1.0
MAX_BALL_SHIFT_M = 0.08  # While the weight shifts. Beyond it, the foot would miss.
SEARCH_HOLDS = (HoldReason.NO_BALL, HoldReason.NOT_IN_POSSESSION)  # Red ball mode ends these.
HANDLED_HOLDS = (HoldReason.STOPPED, HoldReason.PENALISED)  # A person is about to move the robot.


class NaoqiActuator(Actuator):
    def __init__(
        self, settings: Settings, profile: Profile, endpoint: str, on_button: ButtonCallback
    ) -> None:
        super().__init__(settings, profile, endpoint, on_button)
        self.motions = get_kick_motions(profile)
        self.commands = CommandSubscriber(endpoint)
        self.monitor = SafetyMonitor(settings.naoqi, self._process_tick)
        self.state_machine = self.monitor.state_machine
        self.executor = MotionExecutor(self.monitor, profile.gait, settings.naoqi.obstacle_reflex)
        self.perception: RedBallPerception | None = None
        if settings.naoqi.red_ball:
            x, y, heading_deg = settings.naoqi.start
            start = Pose(complex(x, y), math.radians(heading_deg))
            self.perception = RedBallPerception(self.monitor, endpoint, profile, start)
        self.budget = RetryBudget()
        self.kick_count = 0
        self.connection_error = self._logged_reason = "it is connecting to NAOqi"
        self._search: Iterator[Gaze | Move] | None = None
        self._should_track_ball: ContinueCondition | None = None
        self._detour: Move | None = None
        self._is_stopping = False
        self._motion_ended_at = -math.inf
        self._rest_due_at = time.monotonic() + settings.naoqi.rest_after_seconds
        self._thread = threading.Thread(target=self._run, name="naoqi", daemon=True)

    @override
    @classmethod
    def validate(cls, settings: Settings, profile: Profile) -> None:
        get_kick_motions(profile)
        check_start(settings.naoqi.start, profile.field, "naoqi.start")
        if not find_spec("qi"):
            raise UserError("this Python has no qi; run `tilekick serve`, which provides it")

    @override
    def start(self) -> None:
        self._thread.start()

    @override
    def stop(self) -> None:
        with self.monitor.dispatch_lock:
            self._is_stopping = True
        self._thread.join()  # Every wait in the thread has a timeout.

    @override
    def handle_decision(self, decision: Message) -> None:
        with self.monitor.dispatch_lock:
            self.commands.announce(decision)

    @property
    @override
    def is_fallen(self) -> bool:
        return self.monitor.sensor_state.is_fallen or self.monitor.fall_recovery.is_pending

    @override
    def get_status(self) -> dict[str, Any]:
        state, sensors = self.monitor.sensor_state, self.monitor.sensors
        read_at = sensors.read_at if sensors else -math.inf
        is_connected = not self.connection_error and math.isfinite(read_at)
        return {
            "naoqi": is_connected,
            "halted": self.connection_error or self.state_machine.halt_reason,
            "battery": state.battery if is_connected else None,
            "awake": state.awake if is_connected else None,
            "hot": list(state.hot),
            "kicks": self.kick_count,
            "refusal": self.budget.last_refusal or None,
            "last_motion": self.monitor.last_motion,
            "sensors_at": read_at if is_connected else None,
        }

    def _run(self) -> None:
        while not self._is_stopping:
            with self._handle_session_errors():
                self._run_session()
            if not self._is_stopping:
                time.sleep(RECONNECT_DELAY_S / 10)  # Bounds the rate, even if the pause fails.
                with self._handle_session_errors():
                    self.monitor.disconnect()
                    self.monitor.pause(RECONNECT_DELAY_S, lambda: not self._is_stopping)
        self.commands.client.close()

    @contextmanager
    def _handle_session_errors(self) -> Iterator[None]:
        """No exception may end the thread, or nothing would watch or rest the robot."""
        try:
            yield
        except (NaoqiConnectionError, NaoqiCallError) as error:
            self.connection_error = str(error)
        except Exception as error:
            self.monitor.halt_on_error(error)

    def _run_session(self) -> None:
        self.executor.connect()
        if self.perception:
            self.perception.connect()
        self.connection_error = ""
        while not self._is_stopping:
            self.monitor.tick()
            try:
                self._run_next_motion()
            except MotionInterruptedError:
                pass
            except ObstacleError as error:
                self._handle_obstacle(error)
            except NaoqiCallError as error:
                logger.warning("%s", error)
                self.budget.record_refusal(str(error))
        self.executor.rest_if_owned()
        self.executor.reflex.restore(self.monitor.session)
        if self.perception:
            self.perception.disconnect()

    def _process_tick(self) -> None:
        """Runs on every tick, also during a motion."""
        machine = self.state_machine
        self.commands.poll()
        if self.commands.decision:
            machine.handle_decision(self.commands.hold_reason, time.monotonic())
        if self.commands.hold_reason in HANDLED_HOLDS:
            self.monitor.fall_recovery.cancel()
        if self.perception:
            self.perception.publish_observations()
            is_lost = self.perception.tracker.confidence < MIN_CONFIDENCE
            if is_lost and not self.monitor.fall_recovery.is_pending:
                machine.halt("it must be carried to its start mark")
            if self.commands.hold_reason == HoldReason.BALL_OUT:
                machine.halt(BALL_OUT)  # Or it would set off when somebody fetches the ball.
            if self._should_track_ball:
                self.perception.track_ball(self._should_track_ball)
        if sensors := self.monitor.sensors:
            for gesture in sensors.chest_button.take_gestures():
                self._handle_gesture(gesture)
        self._log_halt(self.connection_error or (machine.is_playing and machine.halt_reason) or "")

    def _handle_gesture(self, gesture: Gesture) -> None:
        machine = self.state_machine
        if gesture is Gesture.PRESS:
            request = machine.handle_press()
        else:
            if self.perception and self.perception.tracker.mark is None and not machine.hazard:
                self.perception.tracker.set_mark()
            request = machine.handle_click()
        if request:
            self.on_button(request.value)

    def _log_halt(self, reason: str) -> None:
        if reason and reason != self._logged_reason:
            advice = "" if self.connection_error else "; see to it, then press the chest button"
            logger.warning("standing still: %s%s", reason, advice)
        self._logged_reason = reason

    def _has_command(self) -> bool:
        return not self._is_stopping and self.commands.command is not None

    def _is_active(self) -> bool:
        """Whether there is a command, or a hold that red ball mode is there to end."""
        if self._has_command():
            return True
        announced = self.commands.announced.get("reason")
        is_searching = self.commands.hold_reason in SEARCH_HOLDS and announced in SEARCH_HOLDS
        return self.perception is not None and is_searching and not self._is_stopping

    def _is_in_play(self) -> bool:
        """Whether current decisions say that play is on, even if they hold for another reason."""
        reasons = {self.commands.hold_reason, self.commands.announced.get("reason")}
        is_current = self.commands.decision is not None and not self._is_stopping
        return is_current and reasons.isdisjoint(NOT_PLAYING_HOLDS | NEUTRAL_HOLDS)

    def _run_next_motion(self) -> None:
        monitor, executor, command = self.monitor, self.executor, self.commands.command
        if not self.state_machine.may_move:
            self._reset_attempts()
        if monitor.is_rest_requested:
            executor.rest()
        elif (
            monitor.fall_recovery.is_pending and self.state_machine.may_move and self._is_in_play()
        ):
            if not monitor.sensor_state.is_falling:
                with self._track_motion():
                    executor.get_up(self._is_in_play)
        elif not monitor.is_allowed(self._is_active):
            if monitor.owns_stiffness and time.monotonic() > self._rest_due_at:
                self._rest_due_at = time.monotonic() + REST_RETRY_S
                executor.rest_if_owned()
        elif reason := self.budget.get_exhaustion_reason():
            self.state_machine.halt(reason)
            if command:
                self.commands.report_result(command, Outcome.FAILED)
        elif not executor.is_ready:
            with self._track_motion():
                executor.stand(self._is_active)
            if self.perception:
                self.perception.reset_gaze()
        elif detour := self._detour:
            self._detour = None
            self._walk(detour, self._is_active)
        elif self.perception and self._seek_ball(self.perception):
            return
        elif command and (stance := self.commands.get_stance(self._motion_ended_at + SETTLE_S)):
            fields = {name: command[name] for name in KickCommand._fields}
            variant = resolve_command(self.profile, KickCommand(**fields))
            if alignment.is_aligned(stance, variant.stance_m):
                with self._track_motion():
                    self._kick(command, variant)
            else:
                self._walk(alignment.plan_next_move(stance, variant.stance_m), self._has_command)

    def _reset_attempts(self) -> None:
        self.budget, self._search, self._detour = RetryBudget(), None, None
        self.executor.reflex.set_close_range(self.monitor.session, False)
        if not self.is_fallen:
            self.monitor.fall_recovery.attempt_count = 0

    def _handle_obstacle(self, error: ObstacleError) -> None:
        """An obstacle is no fault of the robot's: approach it slowly, or else go around it."""
        logger.warning("%s", error)
        self.budget.last_refusal = str(error)
        if not self.executor.reflex.is_close_range:
            self.executor.reflex.set_close_range(self.monitor.session, True)
        elif error.position is not None:
            self._detour = alignment.plan_detour(error.position)

    def _seek_ball(self, perception: RedBallPerception) -> bool:
        """Find the ball and walk up to it. Return False once the command can be followed."""
        ball, hold_reason = perception.tracker.ball, self.commands.hold_reason
        if ball is not None and hold_reason != HoldReason.NO_BALL:
            self._search = None
            perception.track_ball(self._is_active)
            if not perception.has_seen_ball(since=self._motion_ended_at + SETTLE_S):
                return True
            if reason := perception.get_out_of_bounds_reason():
                self.state_machine.halt(reason)
            elif hold_reason == HoldReason.NOT_IN_POSSESSION:
                self._walk(alignment.plan_approach(ball), self._is_active)
            else:
                return False
            return True

        def is_ball_lost() -> bool:
            return self._is_active() and self.commands.hold_reason == HoldReason.NO_BALL

        self._search = self._search or generate_search_steps(ball)
        match next(self._search, None):
            case None:
                self.state_machine.halt("it cannot find the ball")
            case Move() as turn:
                with self._track_motion():
                    self.executor.walk(turn, is_ball_lost)
            case gaze:
                perception.look_at(gaze, is_ball_lost)
        return True

    def _walk(self, move: Move, should_continue: ContinueCondition) -> None:
        self.budget.move_count += 1
        self._should_track_ball = should_continue
        with self._track_motion():
            self.executor.walk(move, should_continue)
        self.budget.refusal_count = self.monitor.fall_recovery.attempt_count = 0

    @contextmanager
    def _track_motion(self) -> Iterator[None]:
        try:
            yield
        finally:
            self._should_track_ball, self._motion_ended_at = None, time.monotonic()
            self._rest_due_at = self._motion_ended_at + self.settings.naoqi.rest_after_seconds

    def _kick(self, command: Message, variant: KickVariant) -> None:
        motion = adapt_motion(self.motions[variant.name], self.profile.kicks[variant.name], variant)
        outcome = Outcome.FAILED

        def should_continue() -> bool:
            latest = self.commands.command
            if self._is_stopping or latest is None:
                return False
            if isinstance(motion, Dribble):
                return True  # It moves the ball as it walks, and so changes the plan.
            ball = alignment.get_ball_position(Move(*latest["stance"]), variant.stance_m)
            is_same_plan = latest["id"] == command["id"] == self.commands.announced.get("id")
            return is_same_plan and abs(ball + complex(*variant.stance_m)) < MAX_BALL_SHIFT_M

        def handle_kicked() -> None:
            nonlocal outcome
            outcome, self.kick_count = Outcome.KICKED, self.kick_count + 1
            self.budget.record_kick(command["ball"])
            self.monitor.fall_recovery.attempt_count = 0
            self.commands.report_result(command, outcome)
            if self.perception:
                path = cmath.rect(variant.range_m, math.radians(variant.direction_deg))
                self.perception.tracker.expect_ball(path - complex(*variant.stance_m))

        self.budget.move_count += 1
        try:
            self.executor.kick(motion, should_continue, handle_kicked)
        except MotionInterruptedError:
            outcome = Outcome.ABORTED if outcome is Outcome.FAILED else outcome
            raise
        finally:
            if outcome is not Outcome.KICKED:
                self.commands.report_result(command, outcome)
        self.executor.reflex.set_close_range(self.monitor.session, False)
