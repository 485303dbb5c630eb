"""Tools built on the fit: simulating a design, allocating games, published bounds, the add-MLE.

Public names load on first use, so that an audit does not pay for joblib.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from btcheck.analysis.estimators import add_mle as add_mle
    from btcheck.analysis.estimators import barbell_add_mle as barbell_add_mle
    from btcheck.analysis.estimators import island_add_mle as island_add_mle
    from btcheck.analysis.estimators import regularised_mle as regularised_mle
    from btcheck.analysis.evaluation import evaluate_design as evaluate_design
    from btcheck.analysis.published_bounds import PublishedBounds as PublishedBounds
    from btcheck.analysis.runner import Runner as Runner
    from btcheck.analysis.tournament import allocate_games as allocate_games

_HOMES = {
    "PublishedBounds": "published_bounds",
    "Runner": "runner",
    "add_mle": "estimators",
    "allocate_games": "tournament",
    "barbell_add_mle": "estimators",
    "evaluate_design": "evaluation",
    "island_add_mle": "estimators",
    "regularised_mle": "estimators",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
