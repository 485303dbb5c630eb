"""Bradley-Terry as statsmodels' binomial GLM, with the first item held at zero."""

from typing import Any

import numpy as np
import statsmodels.api as sm

from btcheck.gate import declare, rows
from btcheck.model.comparisons import Comparisons

_declared = declare(fractional=True, huge=True, standard_errors="fisher", anchor="first")


@_declared
def default(data: Comparisons, **settings: Any) -> Any:
    table, unit = rows(data), np.eye(data.n_items)
    design = (unit[table.first] - unit[table.second])[:, 1:]
    wins = np.column_stack([table.wins_first, table.wins_second])
    result = sm.GLM(wins, design, family=sm.families.Binomial()).fit(**settings)
    return np.append(0, result.params), np.append(0, result.bse)


@_declared
def tuned(data: Comparisons) -> Any:
    return default(data, tol_criterion="params", tol=1e-9)
