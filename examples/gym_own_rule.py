"""Your own update rule: Expected SARSA(λ) on the options' features, discounted by the second."""

import sys

import gymnasium
import numpy as np

from tilekick.gym import FEATURES, evaluate_agent

STEPS = int(sys.argv[1]) if sys.argv[1:] else 60_000
LEARNING_RATE, TRACE_DECAY, DISCOUNT_PER_SECOND, TEMPERATURE = 0.002, 0.6, 0.99, 0.02

env = gymnasium.make("tilekick.gym:Tilekick-v1", episode="goal")
rng = np.random.default_rng(0)
weights, trace = np.zeros((2, len(FEATURES)))


def evaluate_actions(options, mask):
    values = np.tanh(options) @ weights
    logits = np.where(mask, values / TEMPERATURE, -np.inf)
    probabilities = np.exp(logits - logits.max())
    return values, probabilities / probabilities.sum()


options, info = env.reset(seed=0)
for step in range(STEPS):
    values, probabilities = evaluate_actions(options, info["action_mask"])
    action = rng.choice(len(probabilities), p=probabilities)
    trace += np.tanh(options[action])
    options, reward, terminated, truncated, info = env.step(action)

    discount = DISCOUNT_PER_SECOND ** info["seconds"]
    expected = 0.0 if terminated else np.dot(*evaluate_actions(options, info["action_mask"]))
    td_error = discount * (reward + expected) - values[action]
    weights += LEARNING_RATE * (1 - step / STEPS) * td_error * trace
    trace *= discount * TRACE_DECAY
    if terminated or truncated:
        options, info = env.reset()
        trace[:] = 0


def select_greedy_actions(options, masks):
    return np.where(masks, np.tanh(options) @ weights, -np.inf).argmax(axis=1)


score = evaluate_agent(select_greedy_actions, matches=100)
low, high = score.difference_interval
print(f"against {score.against}: difference {score.difference:+.2f} ({low:+.2f} to {high:+.2f})")
