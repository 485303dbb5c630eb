"""The slow twin of `btcheck.fast`: the same quantities to any precision, sharing no numerics."""

from btcheck.reference.fitting import Fit, fit
from btcheck.reference.network import Network

__all__ = ["Fit", "Network", "fit"]
