from fractions import Fraction

import mpmath
import pytest
from flint import arb, ctx, fmpq

from btcheck.exact import numbers
from btcheck.exact.numbers import ImpreciseError, larger, midpoint, precision, rational


@pytest.mark.parametrize(
    ("given", "expected"),
    [("0.1", (1, 10)), ("-2/6", (-1, 3)), (0.375, (3, 8)), (7, (7, 1)), (Fraction(5, 9), (5, 9))],
)
def test_rational_does_not_round(given, expected):
    assert rational(given) == fmpq(*expected)


def test_precision_is_put_back_after_an_error():
    before = ctx.prec
    with pytest.raises(KeyError), precision(333):
        assert ctx.prec == 333
        raise KeyError
    assert ctx.prec == before


@pytest.mark.parametrize(
    ("function", "at", "value"),
    [("log", 1, 0), ("exp", 0, 1), ("sqrt", fmpq(4, 9), fmpq(2, 3)), ("sqrt", 0, 0)],
)
def test_rational_values_stay_rational(function, at, value):
    result = getattr(numbers, function)(at)
    assert isinstance(result, fmpq)
    assert result == value


@pytest.mark.parametrize("function", ["log", "exp", "sqrt"])
@pytest.mark.parametrize("at", [fmpq(2), fmpq(4, 3), fmpq(3, 4), fmpq(1, 2), arb(5)])
def test_other_values_are_tight_balls_around_the_truth(function, at):
    with precision(100):
        ball = getattr(numbers, function)(at)
    with mpmath.workdps(70), precision(300):
        exact = midpoint(at)
        truth = getattr(mpmath, function)(mpmath.mpf(int(exact.p)) / int(exact.q))
        assert ball.contains(arb(str(truth)))
    assert 0 < ball.rad() < 1e-26


def test_a_ball_around_a_special_point_is_not_that_point():
    assert numbers.exp(arb(0, 0.5)).contains(arb(0.4).exp())
    assert numbers.log(arb(1, 0.5)).contains(arb(1.4).log())
    assert not numbers.sqrt(fmpq(-4)).is_finite()


def test_larger_encloses_the_maximum_of_overlapping_balls():
    wide, narrow = arb(0, 2), arb(1, 0.125)
    for a, b in [(wide, narrow), (narrow, wide)]:
        assert larger(a, b).contains(2)
        assert larger(a, b).contains(0.875)


def test_larger_keeps_a_rational_exact():
    third = fmpq(1, 3)
    for a, b in [(third, arb(0, 0.25)), (arb(0, 0.25), third), (third, third), (0, third)]:
        assert larger(a, b) is third
    zero, up_to_zero = fmpq(0), arb(0, 1) - arb(0, 1).rad()
    assert larger(zero, up_to_zero) is larger(up_to_zero, zero) is zero


def test_midpoint():
    assert midpoint(arb(0.375, 1)) == fmpq(3, 8)
    assert midpoint(arb(48)) == 48
    with pytest.raises(ImpreciseError):
        midpoint(arb(1) / arb(0, 1))
