"""Preselection: of several actions that send the ball alike, only the quickest is evaluated.

Adjustable and mirrored kicks give about a thousand actions, and most differ only in how the robot
must line up. Such actions form a group, so the cost of a decision stays nearly constant.
"""

import numpy as np

from strategy.actions import ActionTable
from strategy.context import DecisionContext
from strategy.kick_model import estimate_kick_seconds, get_action_angle


def list_group_members(actions: ActionTable) -> np.ndarray:
    """Return action indices as [group, member]. It has no rows if no group has two members."""
    groups = [np.flatnonzero(actions.group == group) for group in range(actions.group.max() + 1)]
    width = max(map(len, groups))
    members = np.array([np.resize(group, width) for group in groups])
    return members if width > 1 else members[:0]


class Preselector:
    """Finds each group's quickest action. Strength does not affect time, so few are computed."""

    def __init__(self, actions: ActionTable, members: np.ndarray) -> None:
        columns = (
            actions.kick,
            actions.reference,
            actions.angle,
            actions.kick_angle,
            actions.stance_angle,
        )
        _, rows, inverse = np.unique(columns, axis=1, return_index=True, return_inverse=True)
        self.distinct_actions = ActionTable(*[column.take(rows) for column in actions])
        self.members, self.distinct_members = members, inverse.take(members)
        self.group_starts = np.arange(0, members.size, members.shape[1])

    def select_rows(self, context: DecisionContext, is_disallowed: np.ndarray | None) -> np.ndarray:
        """Return an action's index for each group. `is_disallowed` has an item per kick."""
        actions = self.distinct_actions
        seconds = estimate_kick_seconds(context, actions, get_action_angle(context, actions))
        if is_disallowed is not None:
            seconds[is_disallowed[actions.kick]] = np.inf
        quickest = seconds.take(self.distinct_members).argmin(axis=1)
        return self.members.take(self.group_starts + quickest)
