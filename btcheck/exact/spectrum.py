"""The spectral gap of a Laplacian: exact when it is rational, and otherwise bracketed exactly."""

from typing import Any

import numpy as np
from flint import arb, fmpq, fmpq_mat, fmpq_poly

from btcheck.exact.matrices import Reals, has_balls
from btcheck.exact.numbers import ImpreciseError, LeastRoot, Real, midpoint


def spectral_gap(laplacian: Reals) -> Real:
    """The second eigenvalue of a connected graph's Laplacian."""
    if has_balls(laplacian):
        return _gap_of_balls(laplacian)
    return least_root(fmpq_mat(laplacian.tolist()).charpoly() // fmpq_poly([0, 1]))


def roots_exceed(polynomial: fmpq_poly, bound: fmpq) -> bool:
    """For a symmetric matrix with this polynomial: is it positive definite after subtracting bound?

    Real roots are all positive exactly when the coefficients alternate strictly in sign.
    """
    coefficients = polynomial(fmpq_poly([bound, -1])).coeffs()
    return all(c > 0 for c in coefficients) or all(c < 0 for c in coefficients)


def least_root(polynomial: fmpq_poly) -> Real:
    """Arb proposes the least of the roots, all real, and exact definiteness tests confirm it."""
    factors = [factor / factor[factor.degree()] for factor, _ in polynomial.factor()[1]]
    roots = [_proposed_root(factor) for factor in factors]
    least = min(range(len(roots)), key=lambda k: midpoint(roots[k]))
    root, own = roots[least], factors.pop(least)
    low = high = midpoint(root)
    if isinstance(root, arb):
        low, high = low - midpoint(root.rad()), high + midpoint(root.rad())
        if not roots_exceed(own, low) or roots_exceed(own, high):
            raise ImpreciseError
    if not all(roots_exceed(other, high) for other in factors):
        raise ImpreciseError
    return root


def _proposed_root(factor: fmpq_poly) -> Real:
    if factor.degree() == 1:
        return -factor[0]
    isolated: Any = factor.numer().complex_roots()
    root = LeastRoot(min((ball.real for ball, _ in isolated), key=midpoint))
    root.polynomial = factor
    return root


def _gap_of_balls(laplacian: Reals) -> Real:
    """By Weyl's inequality an eigenvalue moves no further than the entries do in all."""
    centre = np.vectorize(midpoint, otypes=[object])(laplacian)
    np.fill_diagonal(centre, 0)
    np.fill_diagonal(centre, -centre.sum(axis=1))
    moved: arb = arb(0, 1) * abs(laplacian - centre).sum()
    return moved + spectral_gap(centre)
