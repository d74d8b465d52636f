# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the signals in recordings: SigMF, WAV and raw. The modules within are private."""

from .analysis import Analysis, analyze
from .coverage import Coverage
from .cutouts import Cutout
from .errors import OptionError
from .formats import FORMATS
from .opening import open_recording
from .recording import Capture, Recording

__all__ = [
    "FORMATS",
    "Analysis",
    "Capture",
    "Coverage",
    "Cutout",
    "OptionError",
    "Recording",
    "analyze",
    "open_recording",
]
