"""Builds a controller's history from its logs: every plan, every hold and the logged score."""

from collections.abc import Iterator

from bridge.control.planner import STALE_TIMEOUT_S
from bridge.enums import MessageType
from bridge.log.format import Log
from bridge.log.replay import restore_planner, translate_log_errors
from offline_sim.analysis.history import History
from offline_sim.analysis.log_timeline import TimelineEntry, read_entries


class LogHistoryReader:
    """Adds log files to `history`. Each file's clock starts where the previous file's ended."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.seconds = 0.0

    def read_file(self, log: Log) -> Iterator[TimelineEntry]:
        """Yield each entry of `log` once it has been added to the history."""
        history, start = self.history, self.seconds
        # A file that begins during a hold names it only in its header.
        initial_hold = restore_planner(log, log.policy).state.hold_reason
        has_game_score = False
        with translate_log_errors(log):
            for entry in read_entries(log, start):
                self.seconds, policy, message, situation, decision = entry
                seconds, message_type = self.seconds, message["type"]
                if initial_hold and seconds - start > STALE_TIMEOUT_S:
                    history.add_hold(start, initial_hold)
                    initial_hold = None

                if message_type == MessageType.RESULT:
                    history.add_result(seconds, message)
                elif message_type != MessageType.DECIDE and message.get("score"):
                    # A `game` peer outranks GameController, whose score is several seconds late.
                    has_game_score |= message_type == MessageType.GAME
                    if message_type == MessageType.GAME or not has_game_score:
                        history.add_score(seconds, message["score"])

                if decision and message_type != MessageType.DECIDE:
                    initial_hold = None
                    if decision["action"] == "hold":
                        history.add_hold(seconds, decision["reason"], decision.get("preview"))
                    else:
                        history.add_kick_decision(seconds, decision, situation, policy)
                yield entry
        history.advance_time(self.seconds)
