"""`tilekick learn` without sockets."""

import logging
import os
import threading
import time
from collections.abc import Hashable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from bridge.messages import Message, MessageValidator
from bridge.validators import ValidationError, validate_score
from offline_sim.agents.loading import Strategy, get_strategy_name, load_agent
from offline_sim.agents.sessions import AgentSession, MatchStatus, open_agent
from offline_sim.online.checkpoint import load_checkpoint, save_checkpoint
from offline_sim.online.config import OnlineConfig
from offline_sim.online.learner import OnlineLearner
from offline_sim.online.report import LearningReport
from offline_sim.online.simulation import Simulation
from offline_sim.training.output import check_policy_output
from offline_sim.training.trainer import check_seed
from strategy.policy import Policy
from strategy.policy_io import load_policy, save_policy
from strategy.situation import Situation
from strategy.support.errors import UserError
from strategy.support.files import check_output_path, lock_output_path
from tilekick.api.decide import convert_to_lists, parse_request

logger = logging.getLogger(__name__)

CHECKPOINT_INTERVAL_S = 60.0
PROGRESS_INTERVAL_S = 10.0


class Learner:
    """Explores and learns while your simulator asks it for kicks.

    `heuristic` is your own strategy, in any form that `evaluate` takes. With `out`, the result and
    a checkpoint are written every minute and by `close`, and the same arguments resume the run.
    A learner is itself a strategy: calling it with a situation is the same as `decide`.
    """

    def __init__(
        self,
        policy: str | os.PathLike[str] | Policy = "spl",
        *,
        heuristic: Strategy | None = None,
        out: str | os.PathLike[str] | None = None,
        seed: int = 0,
        restart: bool = False,
        show_progress: bool = False,
    ) -> None:
        check_seed(seed)
        start = policy if isinstance(policy, Policy) else load_policy(policy)
        self._heuristic_name = None if heuristic is None else get_strategy_name(heuristic)
        self._paths = None if out is None else (Path(out), Path(f"{os.fspath(out)}.learning"))
        with ExitStack() as stack:
            checkpoint = session = None
            if self._paths:
                policy_path, checkpoint_path = self._paths
                stack.enter_context(lock_output_path(policy_path))
                check_policy_output(policy_path)
                check_output_path(checkpoint_path)
                if checkpoint_path.exists() and not restart:
                    checkpoint = load_checkpoint(checkpoint_path, start, self._heuristic_name)
                    start = checkpoint.start
            if heuristic is not None:
                agent = load_agent(heuristic, start.profile)
                session = stack.enter_context(open_agent(agent, start.profile))
                check_heuristic(session)
            self.core = OnlineLearner(start, session, seed, OnlineConfig())
            if checkpoint:
                checkpoint.restore_learner(self.core)
                logger.info("Resuming after %s matches.", f"{self.report.matches:,}")
            self._resources = stack.pop_all()
        self._validator = MessageValidator(start.profile)
        self._simulations: dict[Hashable, Simulation] = {}
        self._lock = threading.RLock()
        self._show_progress, self._is_closed = show_progress, False
        self._progress_time = self._checkpoint_time = time.monotonic()
        self._shown_count = self._saved_count = self.core.history.decision_count

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        self.close(is_aborted=error_type is not None)

    @property
    def policy(self) -> Policy:
        """The learned policy; or the start, while evidence is lacking or is against the former."""
        return self.core.select_policy()

    @property
    def report(self) -> LearningReport:
        return self.core.build_report()

    def decide(
        self, situation: Mapping[str, Any] = {}, /, *, simulator: Hashable = None, **keys: Any
    ) -> Message:
        """Answer as `tilekick.decide` does, and take rewards from the keys `t` and `score`.

        Give each of several simultaneous matches its own `simulator` key.
        """
        request = parse_request(self._validator, situation, keys)
        with self._lock:
            if self._is_closed:
                raise UserError("this Learner is closed")
            if simulator not in self._simulations:
                self._simulations[simulator] = Simulation(self.core)
            answer = self._simulations[simulator].answer_request(request)
            self.run_periodic_tasks()
        return answer

    __call__ = decide

    def end_match(self, score: Any = None, *, simulator: Hashable = None) -> None:
        """End a match. Its final `score` reports a goal that followed the last decision."""
        if score is not None:
            try:
                score = validate_score(convert_to_lists(score), self._validator.limits)
            except ValidationError as error:
                raise UserError(f"score {error}") from None
        with self._lock:
            if simulation := self._simulations.get(simulator):
                simulation.observe_status(None, score)
                simulation.end_match()

    def run_periodic_tasks(self) -> None:
        """Log the progress and write a checkpoint, if either is due. `decide` calls this."""
        now, count = time.monotonic(), self.core.history.decision_count
        if now - self._progress_time > PROGRESS_INTERVAL_S and count > self._shown_count:
            self._progress_time, self._shown_count = now, count
            if self._show_progress:
                logger.info("%s", self.report.format_progress())
        if now - self._checkpoint_time > CHECKPOINT_INTERVAL_S and count > self._saved_count:
            self._checkpoint_time, self._saved_count = now, count
            try:
                self._save_files()
            except UserError as error:  # The disk may have space again by the next checkpoint.
                logger.warning("%s; learning continues", error)

    def close(self, *, is_aborted: bool = False) -> None:
        """End every match and write `out`. An aborted run writes only if it has new decisions."""
        with self._lock, self._resources:
            if self._is_closed:
                return
            self._is_closed = True
            for simulation in self._simulations.values():
                simulation.end_match()
            self.core.update_weights()
            if not is_aborted or self.core.history.decision_count > self._saved_count:
                self._save_files()

    def _save_files(self) -> None:
        if self._paths:
            policy_path, checkpoint_path = self._paths
            # A run without decisions leaves no checkpoint that would refuse other arguments.
            if self.core.history.decision_count:
                save_checkpoint(self.core, self._heuristic_name, checkpoint_path)
            else:
                checkpoint_path.unlink(missing_ok=True)
            save_policy(self.policy, policy_path)


def check_heuristic(session: AgentSession) -> None:
    """Ask once, so that a faulty heuristic fails now and a built-in one is compiled now."""
    situation = Situation((-0.2, 0.0, 0.0), (0.0, 0.0), [(-2.0, 0.0)], [(2.0, 0.0)], (0.0, 0.0))
    session.choose_kick(situation, MatchStatus(0.0, (0, 0)))
