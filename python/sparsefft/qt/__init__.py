# SPDX-License-Identifier: GPL-3.0-or-later
"""The Qt display of `spectrum` and `events` messages."""

# PyQtGraph takes the Qt that is already loaded. GNU Radio's is 5, and it would prefer 6.
import PyQt5.QtCore  # noqa: F401

from .block import display

__all__ = ["display"]
