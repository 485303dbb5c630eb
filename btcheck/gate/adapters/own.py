"""btcheck's own fit, as the control on the scorecard."""

from typing import Any

import btcheck
from btcheck.gate import declare
from btcheck.model.comparisons import Comparisons


@declare(fractional=True, huge=True, max_items=1_000_000)
def fit(data: Comparisons) -> Any:
    return btcheck.fit(data).utilities
