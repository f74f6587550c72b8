"""Training episodes on rcssserver, in which one player learns and one is scripted."""

from pathlib import Path

import numba
import numpy as np

from offline_sim.jit.decorators import Record, jit_helper, jit_kernel
from offline_sim.match.state import NO_INDEX, define_record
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
from offline_sim.papers.haql.rcssserver import skills
from offline_sim.papers.haql.rcssserver.client import Client, connect_client
from offline_sim.papers.haql.rcssserver.process import start_server
from offline_sim.papers.haql.rcssserver.protocol import (
    DONE,
    NO_COMMAND,
    format_player_command,
    format_restart_commands,
)
from offline_sim.papers.haql.rcssserver.skills import PITCH, Command
from offline_sim.papers.haql.roles import (
    ATTACKER,
    CATCH,
    COVER,
    EPISODE_STEPS,
    GOAL,
    GUARD,
    IN_PROGRESS,
    INTERCEPT,
    KEEPER,
    ROLES,
    Role,
    get_ball_action_reward,
    is_ball_action,
    sample_attack_start,
)

START_DISTANCE_M = 10.0  # From the attacker to the ball.
STATE_SIZE = 15
MISSED_CYCLE_MESSAGE = "Someone missed a cycle"

CONTROL_STATE = define_record(
    rng_state=np.uint64,
    pending_index=np.int64,  # In the Q table, of the action that awaits its update, or NO_INDEX.
    pending_reward=float,
    ball_start=complex,  # Of the next attack, like the next two.
    attacker_start=complex,
    keeper_start=complex,
)


def train_on_server(
    executable: Path, role_name: str, method: Method, episode_count: int, seed: int
) -> dict[str, np.ndarray]:
    """Return the attacker's `goals` in each episode, and the server's count of `missed_cycles`."""
    agent = create_tabular_agent(ROLES[role_name], method)
    controller = Controller(agent, seed)  # Compiles before the server starts to wait for commands.
    with start_server(executable) as server, connect_client(server) as client:
        goals = [controller.run_episode(client, EPISODE_STEPS) for _ in range(episode_count)]
        missed_cycles = server.read_log().count(MISSED_CYCLE_MESSAGE)
    return {"goals": np.array(goals), "missed_cycles": np.array(missed_cycles)}


class Controller:
    """Commands both players and the trainer."""

    def __init__(self, agent: TabularAgent, seed: int) -> None:
        self.agent, self.state = agent, np.zeros(STATE_SIZE)
        self.control = np.zeros(1, CONTROL_STATE)
        self.control["rng_state"], self.control["pending_index"] = seed, NO_INDEX
        # Numba's dispatch on named tuples is slow, so the signature is resolved once.
        arguments = (self.control, agent, self.state, IN_PROGRESS, True)
        self.compute_commands = compute_commands.compile(  # type: ignore[attr-defined]
            tuple(map(numba.typeof, arguments))
        )

    def run_episode(self, client: Client, cycle_count: int) -> int:
        """Return the attacker's goals."""
        goal_count = 0
        for cycle in range(cycle_count):
            self.state[:], status = client.receive_cycle()
            goal_count += status == GOAL
            restart, attacker, keeper = self.compute_commands(
                self.control, self.agent, self.state, status, cycle == 0
            )
            if restart:
                *_, ball, attacker_start, keeper_start = self.control.item()
                commands = format_restart_commands(ball, [attacker_start, keeper_start])
                client.send_commands((DONE, DONE), commands)
            else:
                client.send_commands(
                    (format_player_command(*attacker), format_player_command(*keeper))
                )
        return goal_count


@jit_kernel
def compute_commands(
    controls: np.ndarray, agent: TabularAgent, state: np.ndarray, status: int, new_episode: bool
) -> tuple[bool, tuple[int, float, float], tuple[int, float, float]]:
    """Learn from the previous cycle. Return whether to restart, and each player's command."""
    control, role = controls[0], agent.role
    observation = observe_state(state, role)
    terminal = status != IN_PROGRESS or skills.get_ball(state).position.real < 0
    if control.pending_index != NO_INDEX:
        reward = control.pending_reward + role.goal_reward * (status == GOAL)
        update_q_value(agent, control.pending_index, reward, terminal, observation)
    control.pending_index, control.pending_reward = NO_INDEX, 0.0
    if terminal or new_episode:
        sample_restart(control, role)
        return True, (NO_COMMAND, 0.0, 0.0), (NO_COMMAND, 0.0, 0.0)

    action = select_haql_action(control, agent, observation)
    control.pending_index = observation.first_index + action
    body, ball = skills.get_player(state, role.player), skills.get_ball(state)
    in_range = skills.is_ball_in_range(body, ball, role.player, action)
    action = resolve_action(agent, action, observation.same_cell, in_range)
    scripted_action = skills.select_scripted_action(state, 1 - role.player)
    learner = execute_action(control, role, state, role.player, action)
    scripted = execute_action(control, role, state, 1 - role.player, scripted_action)
    attacker, keeper = (learner, scripted) if role.player == ATTACKER else (scripted, learner)
    return False, attacker[:], keeper[:]


@jit_helper
def observe_state(state: np.ndarray, role: Role) -> Observation:
    body, ball = skills.get_player(state, role.player), skills.get_ball(state)
    in_range = skills.is_ball_in_range(body, ball, role.player, INTERCEPT) or (
        role.player == KEEPER and skills.is_ball_in_range(body, ball, KEEPER, CATCH)
    )
    return build_observation(PITCH, role, body.position, ball.position, in_range)


@jit_helper
def execute_action(
    control: Record, role: Role, state: np.ndarray, player: int, action: int
) -> Command:
    """Return the command of `player`, and add the learner's reward for it to the pending reward."""
    body, ball = skills.get_player(state, player), skills.get_ball(state)
    if not is_ball_action(player, action):
        return skills.build_move_command(body, ball, player, action)
    if not skills.is_ball_in_range(body, ball, player, action):
        return Command(NO_COMMAND, 0.0, 0.0)
    control.pending_reward += get_ball_action_reward(role, player, action)
    return skills.build_ball_command(control, body, ball, player, action)


@jit_helper
def sample_restart(control: Record, role: Role) -> None:
    control.ball_start, control.attacker_start = sample_attack_start(
        control, PITCH, START_DISTANCE_M
    )
    ball = skills.Body(control.ball_start, 0j, 1 + 0j)
    action = GUARD if role.player == KEEPER else COVER
    control.keeper_start = skills.get_keeper_position(ball, action)
