"""Exact rationals and Arb balls, and comparisons of them that may answer "unknown"."""
