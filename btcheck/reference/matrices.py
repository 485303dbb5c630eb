"""The inverse and the top eigenvalue of a positive definite matrix of mpmath numbers."""

from typing import Any

import numpy as np
from flint import fmpz, fmpz_mat

from btcheck.reference.numbers import Number, Numbers


def inverse(ctx: Any, matrix: Numbers) -> Numbers:
    """By Cholesky. Rows are lists and sums are `fdot`, many times faster than `ctx.inverse`."""
    n = len(matrix)
    factor: list[list[Number]] = []
    for i, entries in enumerate(matrix):
        row: list[Number] = []
        for j, earlier in enumerate(factor):
            row.append((entries[j] - ctx.fdot(row, earlier[:j])) / earlier[j])
        factor.append([*row, ctx.sqrt(entries[i] - ctx.fdot(row, row))])
    columns = []  # of the factor's inverse, from the diagonal down
    for j in range(n):
        column = [1 / factor[j][j]]
        for i in range(j + 1, n):
            column.append(-ctx.fdot(factor[i][j:i], column) / factor[i][i])
        columns.append(column)
    result = np.empty((n, n), object)
    for i in range(n):
        for j in range(i + 1):
            result[i, j] = result[j, i] = ctx.fdot(columns[i], columns[j][i - j :])
    return result


def top_eigenvalue(ctx: Any, matrix: Numbers, bits: int) -> Number:
    """With a relative error near 2**-bits, by squaring the matrix in fixed point until it settles.

    After k squarings the error is below n / 2**k however close the eigenvalues lie, so repeated
    and nearly repeated ones need no special care. Ten squarings are typical.
    """
    n = len(matrix)
    most_squarings = bits + n.bit_length()
    point = most_squarings + 32
    trace = ctx.fsum(matrix.diagonal())
    unit = ctx.ldexp(1 / trace, point)
    power = original = [fmpz(int(entry * unit)) for entry in matrix.flat]
    for _ in range(most_squarings):
        previous, square = power, (fmpz_mat(n, n, power) ** 2).entries()
        square_trace = sum(square[:: n + 1]) >> point
        power = [entry // square_trace for entry in square]
        if all(abs(new - old) < 1 << 32 for new, old in zip(power, previous, strict=True)):
            break
    weighted = sum(entry * weight for entry, weight in zip(original, power, strict=True))
    return int(weighted) / unit / int(sum(power[:: n + 1]))
