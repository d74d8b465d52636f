# SPDX-License-Identifier: GPL-3.0-or-later
"""Which frequencies and levels are in view."""

from __future__ import annotations

import math

import numpy as np

from .measured import Levels
from .picture import Picture
from .settings import Range

# A line is placed to a small part of a bin, but not to less than this.
NARROWEST_BINS = 0.1
# Of the frequency itself. A double then still has several values for each pixel.
NARROWEST_SHARE = 2e-12
# Room for earlier tunings in the waterfall.
WIDEST_SPANS = 100

LEVEL_STEP_DB = 10
# The levels' range shrinks only by more than this, so that it does not jitter.
LEVEL_SLACK_DB = 20
# Noise-free input has a floor of -400 dB, which would squeeze all else.
DEEPEST_DB = 200
# The part of the height that stays free above the strongest signal, for its label.
HEADROOM = 0.2
# Under any converter's noise: samples that were all zero, as a squelch leaves them.
SILENCE_DB = -240

# The colours start just under the level that this part of the waterfall stays below,
QUIET_SHARE = 0.1
QUIET_MARGIN_DB = 2
# and span enough that noise alone stays dark.
FEWEST_COLOURED_DB = 30
COLOUR_STEP_DB = 5
COLOUR_SLACK_DB = 10


def width_limits_hz(picture: Picture) -> Range:
    largest_hz = max(map(abs, picture.span))
    narrowest = max(NARROWEST_BINS * picture.bin_hz, NARROWEST_SHARE * largest_hz)
    return narrowest, max(narrowest, WIDEST_SPANS * picture.sample_rate)


def allowed_view(view: Range, picture: Picture) -> Range:
    narrowest, widest = width_limits_hz(picture)
    if narrowest <= view[1] - view[0] <= widest:
        return view
    middle = (view[0] + view[1]) / 2
    width = max(min(view[1] - view[0], widest), narrowest, NARROWEST_SHARE * abs(middle))
    return middle - width / 2, middle + width / 2


def overlap(one: Range, other: Range) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def fitted_levels_db(picture: Picture, held_db: float, before: Range | None) -> Range | None:
    """`held_db` is the top of the held maximum, or NaN."""
    if not len(picture.lines) and np.all(picture.floor_db < SILENCE_DB):
        return before
    tops = [held_db, *(np.fmax.reduce(measured.mean_db) for measured in picture.measured)]
    levels = np.concatenate([picture.floor_db, picture.lines[:, 1], picture.bands[:, 2], tops])
    levels = levels[np.isfinite(levels)]
    if not len(levels):
        return before
    top = levels.max()
    bottom = max(levels.min() - LEVEL_STEP_DB / 2, top - DEEPEST_DB)
    top += max(LEVEL_STEP_DB, HEADROOM * (top - bottom))
    return _steadied((bottom, top), before, LEVEL_STEP_DB, LEVEL_SLACK_DB)


def fitted_colours_db(image: Levels, before: Range | None) -> Range | None:
    """Fits what is in view, so a zoom brings out a weak signal beside a strong one."""
    some = image[::4, ::8]
    some = some[some > SILENCE_DB]
    top = float(np.fmax.reduce(image, axis=None))
    if not top > SILENCE_DB:
        return before
    quiet = float(np.quantile(some, QUIET_SHARE)) if len(some) else top - DEEPEST_DB
    bottom = quiet - QUIET_MARGIN_DB
    top = max(top, bottom + FEWEST_COLOURED_DB)
    return _steadied((bottom, top), before, COLOUR_STEP_DB, COLOUR_SLACK_DB)


def _steadied(wanted: Range, before: Range | None, step_db: float, slack_db: float) -> Range:
    low = float(step_db * math.floor(wanted[0] / step_db))
    high = float(step_db * math.ceil(wanted[1] / step_db))
    if before is not None:
        low = before[0] if 0 <= low - before[0] <= slack_db else low
        high = before[1] if 0 <= before[1] - high <= slack_db else high
    return low, high
