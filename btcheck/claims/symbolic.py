"""Relations between sympy expressions: proved for all values of the symbols, or refuted at one."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
import sympy

from btcheck.claims.arithmetics import Decision, Judge, failure
from btcheck.claims.cases import fixed
from btcheck.claims.relations import Relation, Sides
from btcheck.exact.comparisons import Truth

_SIZES = [sympy.Rational(size) for size in ("1/100", "1/2", "1", "3", "30")]
_WHOLE_SIZES = [sympy.Integer(size) for size in (1, 2, 7)]


class Symbolic(Judge):
    """An inequality is proved when its difference factors into parts of evident sign."""

    name = "symbolic"
    condition = 1.0

    def number(self, value: int | str | Fraction) -> Any:
        return sympy.Rational(value)

    def decide(self, relation: Relation, tolerance: float) -> Decision:
        left, right = sympy.sympify(relation.left), sympy.sympify(relation.right)
        if relation.is_identity:
            if sympy.cancel(right - left) == 0 or sympy.simplify(right - left) == 0:
                return Decision(Truth.TRUE, Sides(relation, np.ones(1), np.ones(1)))
            proved = False
        else:
            proved = bool(sympy.factor(right - left).is_nonnegative)
        symbols = sorted(left.free_symbols | right.free_symbols, key=str)
        points = list(product(*map(_trial_values, symbols)))
        values = sympy.lambdify(symbols, [left, right], "math")
        sides = Sides(relation, *np.array([values(*map(float, at)) for at in points], float).T)
        if proved:
            return Decision(Truth.TRUE, sides)
        worst = dict(zip(symbols, points[sides.excess.argmax()], strict=True))
        left, right = left.subs(worst), right.subs(worst)
        if not (left - right).is_positive and not (
            relation.is_identity and (left - right).is_negative
        ):
            return Decision(Truth.UNKNOWN, sides)
        where = "".join(f", {symbol} = {value}" for symbol, value in worst.items())
        return Decision(Truth.FALSE, sides, failure(relation, str(left), str(right)) + where)


SYMBOLIC = Symbolic()


@dataclass(frozen=True)
class AllValues:
    """The one case of a symbolic claim. The claim makes its own symbols."""

    name = "all values of the symbols"
    arithmetics = (SYMBOLIC,)

    def subject(self, arithmetic: Symbolic) -> Symbolic:
        return arithmetic


SYMBOLS = fixed("symbolic: all values", AllValues())


def sigma(x: Any) -> Any:
    """The logistic function."""
    return sympy.exp(x) / (1 + sympy.exp(x))


def sigma_derivative(x: Any, order: int = 1) -> Any:
    z = sympy.Dummy()
    return sympy.factor(sympy.diff(sigma(z), z, order).subs(z, x))


def _trial_values(symbol: Any) -> list[Any]:
    sizes = _WHOLE_SIZES if symbol.is_integer else _SIZES
    if symbol.is_positive:
        return sizes
    return [sympy.S.Zero, *sizes, *([] if symbol.is_nonnegative else [-size for size in sizes])]
