# SPDX-License-Identifier: GPL-3.0-or-later
"""Columns as aligned text, as HTML for Jupyter, and as a pandas DataFrame."""

from __future__ import annotations

import html
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The cells under each title.
Columns = dict[str, list[str]]

# Few enough to take in at a glance.
_SHOWN_ROWS = 20
_SHOWN_FIELDS = ("frequency", "bandwidth", "drift", "start", "end", "power_db", "snr_db")


def _filled(columns: Columns) -> list[list[str]]:
    return [[title, *column] for title, column in columns.items() if any(column)]


def aligned(columns: Columns) -> list[str]:
    """A column of empty cells is left out."""
    padded = [
        [cell.rjust(width) for cell in column]
        for column in _filled(columns)
        for width in [max(map(len, column))]
    ]
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def html_table(caption: str, columns: Columns, footnote: str) -> str:
    """A column of empty cells is left out. All of it is taken as text."""
    parts = [_tagged("p", [caption])]
    if rows := list(zip(*_filled(columns), strict=True)):
        parts.append(f"<table><thead><tr>{_tagged('th', rows[0])}</tr></thead><tbody>")
        parts += [f"<tr>{_tagged('td', row)}</tr>" for row in rows[1:]]
        parts.append("</tbody></table>")
    if footnote:
        parts.append(_tagged("p", [footnote]))
    return "\n".join(parts)


def _tagged(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)


def detections_html(caption: str, detections: NDArray[np.void]) -> str:
    shown = detections[:_SHOWN_ROWS]
    columns = {
        name: [
            format(value, ".1f" if name.endswith("_db") else ",.10g")
            if math.isfinite(value)
            else ""
            for value in shown[name].tolist()
        ]
        for name in _SHOWN_FIELDS
    }
    return html_table(caption, columns, left_out(len(detections) - len(shown), "detections"))


def left_out(count: int, holder: str) -> str:
    return f"and {count:,} weaker: .{holder} holds all" if count else ""


def data_frame(rows: NDArray[np.void]) -> Any:
    """A copy, with a column for each field."""
    try:
        import pandas
    except ImportError as error:
        raise ImportError("to_pandas() needs pandas: pip install pandas") from error
    return pandas.DataFrame(rows, copy=True)
