"""The public Python API of tilekick. Each name is imported when it is first used.

>>> import tilekick
>>> policy = tilekick.load_policy("spl")
>>> tilekick.decide(policy, pose=[3.0, 0.0, 0.0], ball=[3.2, 0.0], opponents=[[4.3, 0.4]])["action"]
'kick'
"""

from importlib import import_module

__version__ = "0.2.0"

TYPE_CHECKING = False  # Importing typing would take longer than all the rest of `tilekick --help`.
if TYPE_CHECKING:
    from bridge.client import Client as Client
    from bridge.log.format import read_log as read_log
    from strategy.policy import Policy as Policy
    from strategy.policy_io import load_policy as load_policy
    from strategy.policy_io import save_policy as save_policy
    from strategy.profile import Profile as Profile
    from strategy.profile_io import load_profile as load_profile
    from strategy.support.errors import UserError as UserError
    from tilekick.api.decide import decide as decide
    from tilekick.api.decide import decide_batch as decide_batch
    from tilekick.api.decide import load_opponent as load_opponent
    from tilekick.api.evaluate import evaluate as evaluate
    from tilekick.api.learn import Learner as Learner
    from tilekick.api.train import train as train

_MODULES = {
    "Client": "bridge.client",
    "Learner": "tilekick.api.learn",
    "Policy": "strategy.policy",
    "Profile": "strategy.profile",
    "UserError": "strategy.support.errors",
    "decide": "tilekick.api.decide",
    "decide_batch": "tilekick.api.decide",
    "evaluate": "tilekick.api.evaluate",
    "load_opponent": "tilekick.api.decide",
    "load_policy": "strategy.policy_io",
    "load_profile": "strategy.profile_io",
    "read_log": "bridge.log.format",
    "save_policy": "strategy.policy_io",
    "train": "tilekick.api.train",
}
_DEPENDENCIES = {
    "strategy": ("strategy",),
    "bridge": ("strategy", "bridge"),
    "tilekick": ("strategy", "bridge", "offline_sim"),
}
__all__ = list(_MODULES)

if not TYPE_CHECKING:  # Or a type checker would let any misspelt name pass.

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'tilekick' has no attribute {name!r}")
        from tilekick.shadowing import check_not_shadowed

        check_not_shadowed(*_DEPENDENCIES[_MODULES[name].partition(".")[0]])
        globals()[name] = getattr(import_module(_MODULES[name]), name)
        return globals()[name]

    def __dir__():
        return __all__
