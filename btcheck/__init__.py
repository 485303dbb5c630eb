"""Bradley-Terry fits with proved error bounds.

Public names load on first use, so that importing btcheck costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from btcheck import reference as reference
    from btcheck.fast.batch import fit_many as fit_many
    from btcheck.fast.fitting import Fit as Fit
    from btcheck.fast.fitting import fit as fit
    from btcheck.fast.foreign import certify as certify
    from btcheck.fast.network import Network as Network
    from btcheck.model.comparisons import Comparisons as Comparisons
    from btcheck.model.errors import BtcheckError as BtcheckError
    from btcheck.model.errors import CertificationError as CertificationError
    from btcheck.model.errors import InputError as InputError
    from btcheck.model.errors import LimitError as LimitError
    from btcheck.model.errors import NoMLEError as NoMLEError
    from btcheck.model.graph import Graph as Graph
    from btcheck.readers import read as read

_HOMES = {
    "BtcheckError": "model.errors",
    "CertificationError": "model.errors",
    "Comparisons": "model.comparisons",
    "Fit": "fast.fitting",
    "Graph": "model.graph",
    "InputError": "model.errors",
    "LimitError": "model.errors",
    "Network": "fast.network",
    "NoMLEError": "model.errors",
    "certify": "fast.foreign",
    "fit": "fast.fitting",
    "fit_many": "fast.batch",
    "read": "readers",
}
_SUBPACKAGES = ("analysis", "claims", "gate", "reference")

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"btcheck.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'btcheck' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"btcheck.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*_HOMES, *_SUBPACKAGES, "__version__"]
