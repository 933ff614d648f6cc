"""Checks numeric options. Protobuf's own errors would not name them."""

from __future__ import annotations

import contextlib
import math
from typing import Any, NamedTuple

import numpy as np

from rulecov.errors import InvalidArgumentError
from rulecov.values import is_integer_type

_REASON = "INVALID_OPTION"
# The API has no value for an endless budget. This one lasts over a century.
ALL_WORK = 2**62


class Limits(NamedTuple):
    """Those of one request, checked."""

    work_budget: int
    time_limit: float
    timeout: float
    spread: int


def _number(name: str, value: Any, reason: str, least: float = -math.inf) -> float:
    """Integers stay exact, up to those that no field can hold, which are infinite."""
    number = math.nan
    if is_integer_type(type(value)):
        number = int(value)
        if abs(number) >= 2**64:
            value = number = math.inf if number > 0 else -math.inf
    elif not isinstance(value, bool | np.bool_ | np.timedelta64 | str | bytes):
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            number = float(value)
    if math.isnan(number):
        raise InvalidArgumentError(f"{name} is a number, not {value!r:.60}", reason)
    if number < least:
        raise InvalidArgumentError(f"{name} is at least {least}, not {value!r:.60}", reason)
    return number


def checked_seconds(name: str, value: float | None) -> float:
    """None is forever. A negative time, as `deadline - now` may be, has passed."""
    return math.inf if value is None else max(_number(name, value, _REASON), 0)


def checked_count(
    name: str, value: float, reason: str = _REASON, *, least: int = 0, bits: int = 64
) -> int:
    """A count too large for its field becomes the largest, which no dataset or search reaches."""
    if type(value) is int and least <= value < 2**32:  # A question takes only microseconds.
        return value
    number = min(_number(name, value, reason, least), 2**bits - 1)
    if number != int(number):
        raise InvalidArgumentError(f"{name} is a whole number, not {value!r:.60}", reason)
    return int(number)


def checked_bound(
    name: str, value: float | None, reason: str = _REASON, *, bits: int = 64
) -> int | None:
    """A count that may be left out."""
    return None if value is None else checked_count(name, value, reason, bits=bits)


def checked_budget(value: float | None) -> int:
    """As a request's `work_budget`, where 0 is the server's default."""
    if value is None:
        return 0
    return math.ceil(min(_number("work_budget", value, _REASON, least=0), ALL_WORK))
