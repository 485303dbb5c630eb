"""The errors that btcheck raises on purpose. Each message names a cause and a remedy."""

from collections.abc import Hashable, Sequence


class BtcheckError(Exception):
    """Base class: the command line prints these without a traceback."""


class InputError(BtcheckError, ValueError):
    """The input is malformed or ambiguous."""


class LimitError(InputError):
    """The input is past a stated limit."""


class CertificationError(BtcheckError, ArithmeticError):
    """The accuracy asked for could not be reached, so no answer is given."""


class NoMLEError(BtcheckError, ValueError):
    """The likelihood has no finite, unique maximum.

    `groups` holds the strongly connected groups; no later group ever beat an earlier one.
    """

    def __init__(self, groups: list[list[Hashable]]) -> None:
        super().__init__(groups)
        self.groups = groups

    def __str__(self) -> str:
        shown = _first_few(
            [f"[{_first_few(group[:5], len(group))}]" for group in self.groups[:5]],
            len(self.groups),
        )
        return (
            f"no maximum-likelihood estimate exists: the items fall into {len(self.groups)} "
            f"groups, and no later group ever beat an earlier one: {shown}. "
            "Fit the largest group alone, or set a ridge to rank everyone."
        )


def _first_few(shown: Sequence[object], total: int) -> str:
    rest = f" and {total - len(shown)} more" if total > len(shown) else ""
    return ", ".join(map(str, shown)) + rest
