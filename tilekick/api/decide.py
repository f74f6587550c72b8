"""Decisions in the caller's own process, validated and answered as on the wire."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import batched
from typing import TYPE_CHECKING, Any

from bridge.control import requests
from bridge.messages import Decide, Message, MessageError, MessageValidator, build_hold_decision
from strategy.policy import Policy
from strategy.policy_io import load_policy
from strategy.profile import Profile
from strategy.situation import Decision, Situation
from strategy.support.errors import UserError
from strategy.support.files import list_builtin_names
from tilekick.console import print_notice

if TYPE_CHECKING:
    from offline_sim.agents.batch_policy import BatchPolicy
    from offline_sim.agents.opponent_policy import OpponentPolicy

type AnyPolicy = Policy | OpponentPolicy

BATCH_MODULE = "offline_sim.agents.batch_policy"
BATCH_SIZE = 2000
# From these numbers of situations, the kernel repays the time to load it, or to compile it.
MIN_LOAD_COUNT, MIN_COMPILE_COUNT = 5_000, 50_000


def load_opponent(name: str, profile: str | os.PathLike[str] | Profile = "spl") -> OpponentPolicy:
    """Return a built-in opponent with this profile's kicks, for `decide` and `decide_batch`."""
    from offline_sim.agents.opponent_policy import OpponentPolicy
    from strategy.profile_io import load_profile

    return OpponentPolicy(name, profile if isinstance(profile, Profile) else load_profile(profile))


def decide(policy: AnyPolicy | str, situation: Mapping[str, Any] = {}, /, **keys: Any) -> Message:
    """Return the `decision` for the keys of a `decide` message, given as a mapping or by name.

    `policy` is what `load_policy` or `load_opponent` returns, or a built-in name of either kind.
    Positions may be lists, tuples or NumPy arrays. UserError names a key that cannot be used.
    """
    resolved: Any = resolve_policy(policy)
    request = parse_request(MessageValidator(resolved.profile), situation, keys)
    return requests.answer_decide_request(resolved, request)


def decide_batch(policy: AnyPolicy | str, situations: Iterable[Mapping[str, Any]]) -> list[Message]:
    """Return what `decide` returns for each situation. Thousands are decided by compiled code."""
    if isinstance(situations, Mapping | str) or not isinstance(situations, Iterable):
        raise UserError(f"situations must be a list of mappings, not {situations!r:.40}")
    situations = list(situations)
    decider = BatchDecider(resolve_policy(policy), len(situations))
    validator, answers = MessageValidator(decider.policy.profile), list[Message]()
    for batch in batched(situations, BATCH_SIZE, strict=False):
        parsed: list[Decide] = []
        try:
            parsed.extend(parse_request(validator, situation, {}) for situation in batch)
        except UserError as error:
            raise UserError(f"situations[{len(answers) + len(parsed)}]: {error}") from None
        answers += decider.answer_requests(parsed)
    return answers


class BatchDecider:
    """Answers batches of requests, and changes to the compiled policy once that is worthwhile."""

    def __init__(self, policy: AnyPolicy, expected_count: int = 0) -> None:
        self.policy, self.expected_count = policy, expected_count
        self._decided_count = 0
        self._compiled: BatchPolicy | None = None

    def answer_requests(self, batch: Sequence[Decide]) -> list[Message]:
        profile = self.policy.profile
        reasons = [requests.get_request_hold_reason(request, profile) for request in batch]
        situations = [
            requests.build_request_situation(request, profile)
            for request, reason in zip(batch, reasons, strict=True)
            if reason is None
        ]
        results = zip(situations, self._decide_situations(situations), strict=True)
        return [
            build_hold_decision(reason, request.seq)
            if reason
            else requests.build_request_answer(request, *next(results))
            for request, reason in zip(batch, reasons, strict=True)
        ]

    def _decide_situations(self, situations: list[Situation]) -> list[Decision]:
        self._decided_count += len(situations)
        if len(situations) > 1:  # A peer that waits for each answer gains nothing from the kernel.
            count = max(self._decided_count, self.expected_count)
            self._compiled = self._compiled or compile_policy(self.policy, count)
            if self._compiled:
                return self._compiled.decide_batch(situations)
        return [self.policy.decide(situation) for situation in situations]


def compile_policy(policy: AnyPolicy, situation_count: int) -> BatchPolicy | None:
    """Return None if the policy has no compiled form, or the situations are too few for it."""
    if situation_count < MIN_LOAD_COUNT or not isinstance(policy, Policy):
        return None
    if policy.config.features != "outcomes" or not policy.coder.fits_value_table:
        return None
    from offline_sim.jit.cache import is_cached

    if not is_cached(BATCH_MODULE):
        if situation_count < MIN_COMPILE_COUNT:
            return None
        print_notice("Compiling the policy. This happens once, and takes some seconds.")
    from offline_sim.agents.batch_policy import BatchPolicy

    return BatchPolicy(policy)


def resolve_policy(policy: AnyPolicy | str) -> AnyPolicy:
    if isinstance(policy, str) and policy.isidentifier():
        return load_builtin(policy)
    if not hasattr(policy, "decide") or isinstance(policy, str):
        raise UserError(f"policy must be a built-in name or from load_policy, not {policy!r:.40}")
    return policy


@cache
def load_builtin(name: str) -> AnyPolicy:
    return load_policy(name) if name in list_builtin_names(".policy") else load_opponent(name)


def parse_request(validator: MessageValidator, situation: Any, keys: dict[str, Any]) -> Decide:
    if not isinstance(situation, dict | Mapping):
        raise UserError(f"a situation is a mapping with pose and ball, not {situation!r:.40}")
    fields = {**situation, **keys}
    try:
        return validator.parse_map(fields, Decide)
    except MessageError:  # Converting first would slow down callers who have plain lists.
        converted = {key: convert_to_lists(value) for key, value in fields.items()}
        return validator.parse_map(converted, Decide)


def convert_to_lists(value: Any, depth: int = 2) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if depth and isinstance(value, list | tuple | set | frozenset):
        return [convert_to_lists(item, depth - 1) for item in value]
    return value
