"""What may stand in a table or a rule: integers and symbols."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rulecov.errors import DataError

Value = int | str | bytes


def is_integer_type(kind: type) -> bool:
    return issubclass(kind, int | np.integer) and not issubclass(kind, bool | np.timedelta64)


def check_values(values: Sequence[Any]) -> set[type]:
    """Returns their types. True and 1.0 would otherwise pass for 1."""
    kinds = set(map(type, values))
    wrong = {kind for kind in kinds if not (is_integer_type(kind) or issubclass(kind, str | bytes))}
    if wrong:
        row, value = next(item for item in enumerate(values) if type(item[1]) in wrong)
        raise DataError(
            f"row {row} holds {value!r:.60}, which is neither an integer nor a string",
            "INVALID_VALUE",
        )
    return kinds
