"""Training episodes in tilekick's simulator, in which one player learns and one is scripted."""

import numpy as np

from offline_sim.jit.decorators import Record, jit_helper, jit_kernel
from offline_sim.match.rng import sample_index
from offline_sim.match.setup import create_matches, generate_match_seeds
from offline_sim.papers.haql import duel
from offline_sim.papers.haql.learner import (
    Method,
    Observation,
    TabularAgent,
    build_observation,
    create_tabular_agent,
    resolve_action,
    select_haql_action,
    update_q_value,
)
from offline_sim.papers.haql.roles import (
    ATTACKER,
    GOAL,
    IN_PROGRESS,
    ROLES,
    STOPPED,
    Role,
    get_ball_action_reward,
    is_ball_action,
)


def train_in_simulator(
    role_name: str, method: Method, episode_count: int, seed: int
) -> dict[str, np.ndarray]:
    """Return the attacker's `goals` in each episode."""
    seeds = generate_match_seeds(seed, f"haql {role_name}", 0, episode_count)
    matches = create_matches(duel.PROFILE, seeds)
    run_episodes(matches, create_tabular_agent(ROLES[role_name], method))
    return {"goals": matches["teams"]["goals"][:, ATTACKER].copy()}


@jit_kernel
def run_episodes(matches: np.ndarray, agent: TabularAgent) -> None:
    for match in matches:
        duel.reset_attack(match)
        observation = observe_match(match, agent.role)
        while match.step < match.world.match_steps:
            action = select_haql_action(match, agent, observation)
            index = observation.first_index + action
            in_range = duel.is_ball_in_range(match, agent.role.player)
            action = resolve_action(agent, action, observation.same_cell, in_range)
            reward, status = run_step(match, agent.role, action)
            if status != IN_PROGRESS:
                duel.reset_attack(match)
            observation = observe_match(match, agent.role)
            update_q_value(agent, index, reward, status != IN_PROGRESS, observation)


@jit_helper
def observe_match(match: Record, role: Role) -> Observation:
    position = match.bodies[role.player].position
    in_range = duel.is_ball_in_range(match, role.player)
    return build_observation(match.world, role, position, match.ball, in_range)


@jit_helper
def run_step(match: Record, role: Role, learner_action: int) -> tuple[float, int]:
    """Let both players act, in random order. Return the reward and the attack's status."""
    reward = 0.0
    duel.stop_players(match)
    learner_turn = sample_index(match, 2)
    for turn in range(2):
        is_learner = turn == learner_turn
        player = role.player if is_learner else 1 - role.player
        action = learner_action if is_learner else duel.select_scripted_action(match, player)
        if not is_ball_action(player, action):
            duel.execute_move_action(match, player, action)
        elif duel.is_ball_in_range(match, player):
            reward += get_ball_action_reward(role, player, action)
            if duel.execute_ball_action(match, player, action):
                match.step += 1
                return reward, STOPPED
    status = duel.advance_physics(match)
    return reward + role.goal_reward * (status == GOAL), status
