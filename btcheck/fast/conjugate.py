"""Preconditioned conjugate gradients, in the flexible form that an inexact inverse needs."""

from collections.abc import Callable

import numpy as np

from btcheck.model.arrays import Floats

Operator = Callable[[Floats], Floats]  # returns a new array


def improve(
    multiply: Operator,
    precondition: Operator,
    solution: Floats,
    residual: Floats,
    tolerance: float,
    steps: int,
) -> bool:
    """Update `solution` and `residual` in place, so that a stalled run hands its progress on.

    True if the preconditioned residual fell by the factor `tolerance`.
    """
    direction = precondition(residual)
    size = _dot(residual, direction)
    goal = size * tolerance**2
    if size == 0:
        return True
    for remaining in reversed(range(steps)):
        image = multiply(direction)
        curvature = _dot(direction, image)
        if not curvature > 0:
            return False
        stride = size / curvature
        image *= stride
        residual -= image
        direction *= stride
        solution += direction
        if not remaining:
            break
        preconditioned = precondition(residual)
        previous, size = size, _dot(residual, preconditioned)
        if abs(size) <= goal:
            return True
        direction *= -_dot(preconditioned, image) / (previous * stride)
        direction += preconditioned
    return False


def _dot(left: Floats, right: Floats) -> float:
    # Not BLAS: its threads would spin on the core that the passes over the edges need.
    return float(np.einsum("i,i", left, right))
