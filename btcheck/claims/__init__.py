"""Statements about networks and Bradley-Terry fits, checked rigorously. See notes/verify.md."""

from btcheck.claims.declaration import WITHOUT_HYPOTHESES, claim
from btcheck.claims.domains import FEWER_GRAPHS, GRAPHS, SAMPLES
from btcheck.claims.relations import at_most, equal

__all__ = ["FEWER_GRAPHS", "GRAPHS", "SAMPLES", "WITHOUT_HYPOTHESES", "at_most", "claim", "equal"]
