"""Every adapter through the core and hard suites, with btcheck's own fit beside them."""

from collections.abc import Callable
from dataclasses import dataclass

from btcheck.gate.adapters import ADAPTERS, Adapter
from btcheck.gate.runner import Gate, Run
from btcheck.gate.settings import Settings

SUITES = ("core", "hard")
TIMEOUT = 20.0


@dataclass(frozen=True)
class Score:
    adapter: Adapter
    run: Run


def scorecard(progress: Callable[[str], None]) -> list[Score]:
    for adapter in ADAPTERS.values():
        adapter.target()  # a missing library stops the run at once, not after the others
    scores = []
    for name, adapter in ADAPTERS.items():
        progress(name)
        with Gate(Settings(target=name, suites=SUITES, timeout=TIMEOUT)) as gate:
            scores.append(Score(adapter, gate.run(shrink=False)))
    return scores
