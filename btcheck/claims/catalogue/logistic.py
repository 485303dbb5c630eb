"""Scalar facts about σ, and the derivatives of the likelihood, for all values of the symbols.

Every real number is ±log(1 + a) for some a ≥ 0. Written so, each inequality is about the sign of
a rational function of nonnegative symbols.
"""

from itertools import combinations
from typing import Any

from sympy import Matrix, Rational, diff, exp, log, symbols, zeros

from btcheck.claims import at_most, claim, equal
from btcheck.claims.cases import Setting, Subject, fixed
from btcheck.claims.relations import Numbers, Relations
from btcheck.claims.symbolic import SYMBOLS, sigma, sigma_derivative

a, b = symbols("a b", nonnegative=True)
ANY_GAP = log(symbols("odds", positive=True))
SIZE = log(1 + a)
PAST_SIZE = log((1 + a) * (1 + b))


def _softplus(x: Any) -> Any:
    """ψ."""
    return log(1 + exp(x))


def _continued(x: Any, cap: Any) -> Any:
    """The surrogate's ψ past its cap."""
    return _softplus(cap) + sigma(cap) * (x - cap) + sigma_derivative(cap) * (x - cap) ** 2 / 2


@claim(
    "weight-range",
    "1/(4e^κ) ≤ σ′(x) ≤ 1/4 for |x| ≤ κ",
    equation="4.1",
    over=SYMBOLS,
    wrong=[{"floor": "3.999"}, {"ceiling": "4.001"}],
)
def weight_range(_: Any, floor: Numbers = 4, ceiling: Numbers = 4) -> Relations:
    for x in (SIZE, -SIZE):
        yield at_most(1 / (floor * exp(PAST_SIZE)), sigma_derivative(x))
        yield at_most(ceiling * sigma_derivative(x), 1)


@claim(
    "surrogate-smooth",
    "The surrogate ψ̃, continued quadratically past ±(κ + 1), has two continuous derivatives",
    equation="§5.1.1",
    over=SYMBOLS,
    wrong={"order": 3},
)
def surrogate_smooth(_: Any, order: Numbers = 2) -> Relations:
    x, cap = symbols("x cap", real=True)
    for k in range(order + 1):
        yield equal(diff(_continued(x, cap), x, k).subs(x, cap), diff(_softplus(cap), cap, k))


@claim(
    "gradient-and-hessian",
    "The gradient is Σ (Y_e − m_e ψ̃′) x_e, and minus the Hessian is the Laplacian of m_e ψ̃″",
    equation="5.2, 5.4, 5.5",
    over=SYMBOLS,
    wrong={"sign": -1},
)
def gradient_and_hessian(_: Any, sign: Numbers = 1) -> Relations:
    """Both are sums over edges, so a triangle with an edge past the cap has every kind of term."""
    u, cap = Matrix(symbols("u:3", real=True)), symbols("cap", real=True)
    likelihood, gradient, laplacian = 0, zeros(3, 1), zeros(3, 3)
    for i, j in combinations(range(3), 2):
        wins, games = symbols(f"Y{i}{j} m{i}{j}", positive=True)
        x = Matrix([int(k == i) - int(k == j) for k in range(3)])
        gap, past_cap = x.dot(u), (i, j) == (0, 2)
        at = cap if past_cap else gap
        likelihood += wins * gap - games * (_continued(gap, cap) if past_cap else _softplus(gap))
        gradient += (wins - games * (sigma(at) + sigma_derivative(at) * (gap - at))) * x
        laplacian += games * sigma_derivative(at) * x * x.T
    for k in range(3):
        yield equal(diff(likelihood, u[k]), gradient[k])
        for other in range(k + 1):
            yield equal(-diff(likelihood, u[k], u[other]), sign * laplacian[k, other])


@claim(
    "surrogate-weight-range",
    "1/(2(1 + e^K)) ≤ ψ̃″ ≤ 1/4, for the surrogate with any cap K ≥ 0, such as κ + 1",
    equation="5.6",
    over=SYMBOLS,
    wrong={"constant": "1.999"},
)
def surrogate_weight_range(_: Any, constant: Numbers = 2) -> Relations:
    for x in (SIZE, -SIZE):  # ψ̃″ takes only the values of σ′ on [-K, K]
        yield at_most(1 / (constant * (1 + exp(PAST_SIZE))), sigma_derivative(x))
        yield at_most(sigma_derivative(x), Rational(1, 4))


@claim(
    "self-concordance",
    "|ψ‴(x)| ≤ ψ″(x)",
    equation="before 5.12",
    over=SYMBOLS,
    wrong={"factor": "0.9"},
)
def self_concordance(_: Any, factor: Numbers = 1) -> Relations:
    for sign in (1, -1):
        yield at_most(sign * sigma_derivative(ANY_GAP, 2), factor * sigma_derivative(ANY_GAP))


@claim(
    "weight-shift",
    "ψ″(x + t)/ψ″(x) ≤ 2 for |t| < log 2, and so for |t| ≤ 1/2",
    equation="5.19",
    over=SYMBOLS,
    wrong={"constant": "1.6"},
)
def weight_shift(_: Any, constant: Numbers = 2) -> Relations:
    shift = log(1 + b / (1 + b))
    for t in (shift, -shift):
        yield at_most(sigma_derivative(ANY_GAP + t) / sigma_derivative(ANY_GAP), constant)
    yield at_most(Rational(1, 2), log(2))


@claim(
    "weight-shift-any",
    "e^−|t| ≤ σ′(x + t)/σ′(x) ≤ e^|t|",
    equation="5.19+",
    over=SYMBOLS,
    wrong={"power": "0.9"},
)
def weight_shift_any(_: Any, power: Numbers = 1) -> Relations:
    for t in (SIZE, -SIZE):
        ratio = sigma_derivative(ANY_GAP + t) / sigma_derivative(ANY_GAP)
        yield at_most(exp(-SIZE) ** power, ratio)
        yield at_most(ratio, exp(SIZE) ** power)


@claim(
    "weight-loss-any",
    "|Λ_e| ≤ W*_e((e^|δ| − 1)/|δ| − 1) for every δ, with the true likelihood",
    equation="5.12+",
    over=SYMBOLS,
    wrong={"factor": "0.9"},
)
def weight_loss_any(_: Any, factor: Numbers = 1) -> Relations:
    """|Λδ|/W* = |rise − |δ||, so the rise must lie between 2|δ| − (e^|δ| − 1) and e^|δ| − 1."""
    most, least = exp(SIZE) - 1, 1 - exp(-SIZE)
    for sign in (1, -1):
        rise = sign * (sigma(ANY_GAP + sign * SIZE) - sigma(ANY_GAP)) / sigma_derivative(ANY_GAP)
        yield at_most(rise, factor * most)
        yield at_most(least, rise)
    yield equal((2 * SIZE - most).subs(a, 0), least.subs(a, 0))
    yield at_most(diff(2 * SIZE - most, a), diff(least, a))


_THRESHOLD = fixed("balls: two points", Setting("the threshold", {}))


def _convex(_: Any) -> Relations:
    """Each threshold is the only positive root of its function, so two points locate it."""
    t = symbols("t", nonnegative=True)
    yield at_most(0, diff(exp(t) - 1 - 2 * t, t, 2))
    excess = exp(t) - 1 - t - t**2  # concave and then convex, with a double root at 0
    yield at_most(0, diff(excess, t, 3))
    yield equal(excess.subs(t, 0) ** 2 + diff(excess, t).subs(t, 0) ** 2, 0)


@claim(
    "plug-in-threshold",
    "e^Δ ≤ 1 + 2Δ holds for Δ ≤ 1.256431 and fails from 1.256432",
    equation="§5.4+",
    over=_THRESHOLD,
    proof=_convex,
    wrong={"shift": "1e-6"},
)
def plug_in_threshold(s: Subject, shift: Numbers = 0) -> Relations:
    last, beyond = s.number("1.256431") + shift, s.number("1.256432")
    yield at_most(s.exp(last), 1 + 2 * last)
    yield at_most(1 + 2 * beyond, s.exp(beyond))


@claim(
    "weight-loss-threshold",
    "(e^δ − 1)/δ − 1 ≤ δ, and so 5.12, holds for δ ≤ 1.793282; it fails from 1.793283",
    equation="5.12+",
    over=_THRESHOLD,
    proof=_convex,
    wrong={"shift": "1e-6"},
)
def weight_loss_threshold(s: Subject, shift: Numbers = 0) -> Relations:
    last, beyond = s.number("1.793282") + shift, s.number("1.793283")
    yield at_most((s.exp(last) - 1) / last - 1, last)
    yield at_most(beyond, (s.exp(beyond) - 1) / beyond - 1)
