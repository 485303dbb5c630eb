import pytest
from flint import arb, fmpq, fmpq_poly

from btcheck.exact.comparisons import Truth, is_at_most, is_equal
from btcheck.exact.numbers import precision
from btcheck.exact.spectrum import least_root

THIRD, HAIR = fmpq(1, 3), fmpq(1, 10**400)
NAN = arb(1) / arb(0, 1)


@pytest.fixture(autouse=True)
def working_precision():
    with precision(192):
        yield


def test_a_conjunction_is_as_true_as_its_weakest_part():
    assert Truth.FALSE < Truth.UNKNOWN < Truth.ENCLOSED < Truth.TRUE


@pytest.mark.parametrize(
    ("left", "right", "at_most", "equal"),
    [
        (THIRD, THIRD, Truth.TRUE, Truth.TRUE),
        (THIRD, THIRD + HAIR, Truth.TRUE, Truth.FALSE),
        (THIRD + HAIR, THIRD, Truth.FALSE, Truth.FALSE),
        (arb(0.5), fmpq(1, 2), Truth.TRUE, Truth.TRUE),
        (fmpq(1, 2), arb(0.5), Truth.TRUE, Truth.TRUE),
        (arb(0.5), fmpq(1, 2) - HAIR, Truth.FALSE, Truth.FALSE),
        (fmpq(1, 2) + HAIR, arb(0.5), Truth.FALSE, Truth.FALSE),
        (arb(1, 0.25), arb(2, 0.25), Truth.TRUE, Truth.FALSE),
        (arb(2, 0.25), arb(1, 0.25), Truth.FALSE, Truth.FALSE),
        (arb(0.5, 0.25), 0, Truth.FALSE, Truth.FALSE),
        (arb(-0.5, 0.25), 0, Truth.TRUE, Truth.FALSE),
        (arb(1, 1), arb(1.5, 1), Truth.UNKNOWN, Truth.UNKNOWN),
        (arb(1.5, 1), arb(1, 1), Truth.UNKNOWN, Truth.UNKNOWN),
        (arb(1, 5e-31), 1, Truth.UNKNOWN, Truth.ENCLOSED),
        (arb(1, 1.5e-30), 1, Truth.UNKNOWN, Truth.UNKNOWN),
        (arb(0, 5e-31), 0, Truth.UNKNOWN, Truth.ENCLOSED),
        (arb(-1e20, 5e-11), -(10**20), Truth.UNKNOWN, Truth.ENCLOSED),
        (arb(1e20, 1.5e-10), 10**20, Truth.UNKNOWN, Truth.UNKNOWN),
        (arb(1e-40, 1e-50), 0, Truth.FALSE, Truth.FALSE),
        (NAN, 1, Truth.UNKNOWN, Truth.UNKNOWN),
        (1, NAN, Truth.UNKNOWN, Truth.UNKNOWN),
    ],
)
def test_comparisons_say_only_what_is_proved(left, right, at_most, equal):
    assert is_at_most(left, right) is at_most
    assert is_equal(left, right) is equal


def test_a_ball_that_touches_the_other_side_does_not_refute():
    touching = arb(0, 1) + arb(0, 1).rad()  # from exactly 0 upwards
    assert is_at_most(touching, 0) is Truth.UNKNOWN
    assert is_equal(touching, 0) is Truth.UNKNOWN
    assert is_equal(-touching, 0) is Truth.UNKNOWN
    assert is_equal(10, 10 + touching) is Truth.UNKNOWN


def test_an_infinite_ball_is_compared_without_an_error():
    assert is_at_most(1, arb("inf")) is Truth.TRUE


def test_irrational_roots_are_equal_when_their_polynomials_are():
    golden = fmpq_poly([1, -3, 1])
    root, same = least_root(golden), least_root(7 * golden * fmpq_poly([-5, 1]))
    assert is_at_most(root, same) is is_equal(root, same) is Truth.TRUE
    near = least_root(golden - HAIR)
    for left, right in [(root, near), (root, arb(root)), (arb(root), root)]:
        assert is_at_most(left, right) is Truth.UNKNOWN
        assert is_equal(left, right) is Truth.ENCLOSED
