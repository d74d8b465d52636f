# SPDX-License-Identifier: GPL-3.0-or-later
"""Numbers as people type them: 2.4M, 2.4e6, 433.92MHz, 250k, 2^20, 150ms, 1:30."""

from __future__ import annotations

import re
from argparse import ArgumentTypeError
from collections.abc import Mapping
from decimal import Decimal

_DECIMAL = r"[+-]?(?:\d[\d_]{0,40}(?:\.\d{0,40})?|\.\d{1,40})(?:e[+-]?\d{1,3})?"
# As in rtl_sdr's flags, m is mega.
_MULTIPLES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}
_HERTZ = {
    prefix + unit: _MULTIPLES[prefix]
    for prefix in ("", "k", "m", "g")
    for unit in ("", "hz", "sps", "s/s")
}
_SECONDS: dict[str, int | Decimal] = {
    "": 1,
    "s": 1,
    "ms": Decimal("1e-3"),
    "us": Decimal("1e-6"),
    "µs": Decimal("1e-6"),
    "min": 60,
    "h": 3600,
    "k": 10**3,
}


def _parsed(text: str, units: Mapping[str, int | Decimal], example: str) -> int | float:
    """A whole number stays exact. Whoever takes it says where one is needed."""
    word = text.strip().lower()
    if match := re.fullmatch(r"(\d{1,2})(?:\^|\*\*)(\d{1,2})", word):
        return int(int(match[1]) ** int(match[2]))
    if re.fullmatch(r"[+-]?(inf|infinity|nan)", word):
        return float(word)
    match = re.fullmatch(rf"({_DECIMAL}) ?(\D*)", word)
    if not match or match[2] not in units:
        raise ArgumentTypeError(f"{text!r} is not a number such as {example}")
    value = Decimal(match[1]) * units[match[2]]
    return int(value) if abs(value) < 1 << 64 and value % 1 == 0 else float(value)


def number(text: str) -> int | float:
    return _parsed(text, _MULTIPLES, "4096, 250k, 1e6 or 2^20")


def numbers(text: str) -> list[int | float]:
    return [number(word) for word in text.replace(",", " ").split()]


def plain(text: str) -> int | float:
    return _parsed(text, {"": 1}, "-12.5")


def decibels(text: str) -> int | float:
    return _parsed(text, {"": 1, "db": 1}, "-20 or -20dB")


def hertz(text: str) -> int | float:
    if text.strip().endswith("mHz"):
        raise ArgumentTypeError(f"{text!r} could be milli or mega: write MHz, or plain Hz")
    return _parsed(text, _HERTZ, "250k, 2.4e6 or 433.92MHz")


def hertz_range(text: str) -> tuple[int | float, int | float]:
    ends = [hertz(end) for end in text.split(":")] if text.count(":") == 1 else []
    if not (ends and ends[0] <= ends[1]):
        raise ArgumentTypeError(f"{text!r} is not a range such as 433.05M:434.79M, lower first")
    return ends[0], ends[1]


def seconds(text: str) -> int | float:
    if match := re.fullmatch(r"(?:(\d{1,6}):)?(\d{1,6}):([0-5]\d(?:\.\d*)?)", text.strip()):
        return 3600 * int(match[1] or 0) + 60 * int(match[2]) + float(match[3])
    # Without a sample rate it counts samples, so M is a million. But m could be minutes.
    if text.strip().endswith("M"):
        return number(text)
    return _parsed(text, _SECONDS, "1.5, 150ms, 2min or 1:30")
