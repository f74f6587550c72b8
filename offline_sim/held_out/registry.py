"""The held-out worlds that `evaluate` reports by default."""

from offline_sim.held_out.state import Replacement
from offline_sim.held_out.world import HeldOutWorld

HELD_OUT_WORLDS = (
    HeldOutWorld(
        name="footsteps",
        description="robots walk in discrete footsteps, shove one another and pinch the ball",
        replacements=Replacement.FOOTSTEPS,
    ),
    HeldOutWorld(
        name="turf",
        description="the ball curls, on uneven turf with a grain and a slope",
        replacements=Replacement.TURF,
    ),
    HeldOutWorld(
        name="narrow-view",
        description="robots see only ahead, remember stale positions and search for the ball",
        replacements=Replacement.NARROW_VIEW,
    ),
    HeldOutWorld(
        name="worn-robots",
        description="robots kick with a bias, overheat, mishit and overbalance",
        replacements=Replacement.WEAR,
    ),
    HeldOutWorld(
        name="pressing",
        description="teams press the ball, cut passing lanes and run into space",
        replacements=Replacement.PRESSING,
    ),
    HeldOutWorld(
        name="low-block",
        description="teams defend in a wall, block without trapping, and dive to one side",
        replacements=Replacement.LOW_BLOCK,
    ),
    HeldOutWorld(
        name="combined",
        description="footsteps, turf, a narrow view, worn robots and pressing together",
        replacements=~Replacement.LOW_BLOCK,
    ),
)
