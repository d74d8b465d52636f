# SPDX-License-Identifier: GPL-3.0-or-later
"""Time against frequency with the signals labelled, and the spectrum beside it."""

from __future__ import annotations

import io
import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from .coverage import Coverage
from .files import replace_file
from .recording import Recording
from .rows import Signal, Track, ranked
from .waterfall import Waterfall
from .wording import prefix_for, printable, quantity

_INCHES = (13, 7.5)
_DPI = 120
_COLUMNS, _MOST_LEVELS = 900, 600
_DEEPEST_DB = 70
# The view keeps to the signals within this of the strongest, and this much of the range.
_FRAMED_DB = 50
_LEAST_VIEW_SHARE = 0.1
# As shares of the axes: labels are kept this far apart, and a smaller signal gets a ring.
_LABEL_WIDTH, _LABEL_HEIGHT = 0.16, 0.028
_VISIBLE_SHARE = 0.008
_COLOURS = ("#ff9d3c", "#5ee0ff", "#ff7ac8", "#b4f05a", "#fff06a", "#c4a6ff")
_ARTEFACT_COLOUR = "#d0d0d0"


def draw(
    recording: Recording,
    coverage: Coverage,
    waterfall: Waterfall,
    signals: list[Signal],
    tracks: dict[int, Track],
) -> Figure:
    rate, has_rate = coverage.sample_rate, recording.sample_rate is not None
    periods = (
        recording.periods_at(coverage.sample_start),
        recording.periods_at(coverage.sample_end),
    )
    times = (periods[0] / rate, periods[1] / rate)
    # A width that is not known is drawn as one bin.
    signals = [
        one if one.bandwidth > 0 else one._replace(bandwidth=coverage.resolution)
        for one in signals
    ]
    view = _view(recording, waterfall, signals, rate)
    prefix, scale = prefix_for(max(map(abs, view))) if has_rate else ("", 1.0)

    figure = Figure(_INCHES, _DPI, layout="constrained")
    picture, side = figure.subplots(1, 2, sharey=True, width_ratios=(4, 1))
    title = printable(recording.path.name if recording.path else recording.name)
    picture.set_title(title, loc="left", parse_math=False, usetex=False)
    picture.set_xlabel("time (s)" if has_rate else "time (samples)")
    picture.set_ylabel(f"frequency ({prefix}Hz)" if has_rate else "frequency (cycles/sample)")
    picture.ticklabel_format(axis="y", useOffset=False)
    picture.set_facecolor("black")
    channel = rate / waterfall.frame_size
    side.set_xlabel(
        f"dBFS in {quantity(channel, 'Hz', 3)}" if has_rate else "dBFS in a channel"
    )
    side.grid(alpha=0.3)

    if waterfall.rows:
        grid = _grid(recording, waterfall, periods, view)
        _draw_powers(picture, side, grid, times, np.divide(view, scale))
    places: list[tuple[float, float]] = []
    for index, signal in enumerate(ranked(signals)):
        colour = _ARTEFACT_COLOUR if signal.artefact else _COLOURS[index % len(_COLOURS)]
        course = _course(signal, tracks[signal.id])
        _draw_signal(picture, signal, course, colour, times, view, scale)
        text = _label(signal, has_rate)
        _draw_label(picture, signal, course, text, colour, times, view, places)
    picture.set_xlim(times)
    picture.set_ylim(np.divide(view, scale))
    return figure


def moves(signal: Signal, track: Track) -> bool:
    """Whether it leaves its own width, so that it is drawn along its track."""
    return bool(np.ptp(track[:, 1]) > signal.bandwidth)


def save(figure: Figure, path: Path) -> None:
    content = io.BytesIO()
    with warnings.catch_warnings():
        # A letter of the file's name that the font lacks is drawn as a box.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(content, format=path.suffix[1:].lower())
    replace_file(path, content.getvalue())


def _label(signal: Signal, has_rate: bool) -> str:
    """Its frequency, to a twentieth of its width or better."""
    frequency = round(signal.frequency, -math.floor(math.log10(signal.bandwidth / 20))) + 0.0
    place = quantity(frequency, "Hz") if has_rate else f"{frequency:.12g}"
    return f"{signal.id}: {place}" + (f" ({signal.artefact})" if signal.artefact else "")


def _view(
    recording: Recording, waterfall: Waterfall, signals: list[Signal], rate: float
) -> tuple[float, float]:
    centres = [row.center_freq for row in waterfall.rows] or [recording.captures[0].center_freq]
    rate *= max(capture.relative_rate for capture in recording.captures)
    low, high = min(centres) - (0 if recording.is_real else rate / 2), max(centres) + rate / 2
    if not signals:
        return low, high
    level_db = max(signal.power_db for signal in signals) - _FRAMED_DB
    lowest = min(signal.low for signal in signals if signal.power_db >= level_db)
    highest = max(signal.high for signal in signals if signal.power_db >= level_db)
    margin = max((highest - lowest) / 5, _LEAST_VIEW_SHARE * (high - low) / 2)
    return max(low, lowest - margin), min(high, highest + margin)


def _grid(
    recording: Recording,
    waterfall: Waterfall,
    periods: tuple[float, float],
    view: tuple[float, float],
) -> NDArray[Any]:
    """Powers by frequency and time, the greatest where a cell has several, and else NaN."""
    span = periods[1] - periods[0]
    channel = (recording.sample_rate or 1) / waterfall.frame_size
    levels = int(min(_MOST_LEVELS, 4 * (view[1] - view[0]) / channel + 1))
    edges = np.linspace(*view, levels + 1)
    grid = np.full((levels, _COLUMNS), np.nan, np.float32)
    for row in waterfall.rows:
        capture = recording.capture_at(row.first)
        channels = np.floor(
            (edges - row.center_freq) / (channel * capture.relative_rate)
            - waterfall.lowest_frequency * waterfall.frame_size
            + 0.5
        )
        inside = (channels[1:] >= 0) & (channels[:-1] < len(row.powers))
        bounds = channels.clip(0, len(row.powers) - 1).astype(int)
        powers = np.maximum.reduceat(row.powers, bounds)[:-1]
        first, end = (
            int((capture.periods_at(place) - periods[0]) * _COLUMNS // span)
            for place in (row.first, row.end)
        )
        cells = grid[:, first : max(end, first + 1)]
        cells[inside] = np.fmax(cells[inside], powers[inside, None])
    return grid


def _draw_powers(
    picture: Any, side: Any, grid: NDArray[Any], times: tuple[float, float], view: NDArray[Any]
) -> None:
    def in_db(powers: Any) -> Any:
        return 10 * np.log10(np.maximum(powers, 1e-20))

    powers = np.ma.masked_invalid(grid)
    if powers.count() == 0:
        return
    top_db = in_db(powers.max())
    bottom_db = max(in_db(np.percentile(powers.compressed(), 20)), top_db - _DEEPEST_DB)
    picture.imshow(
        in_db(powers),
        cmap="gray",
        vmin=bottom_db,
        # Short of white, so that the outlines show.
        vmax=bottom_db + 1.25 * max(top_db - bottom_db, 15),
        extent=(*times, *view),
        origin="lower",
        aspect="auto",
        interpolation="antialiased",
    )
    middles = np.linspace(view[0], view[1], 2 * len(grid) + 1)[1::2]
    side.plot(in_db(powers.max(axis=1)), middles, color="0.7", linewidth=0.7, label="peak")
    side.plot(in_db(powers.mean(axis=1)), middles, color="C0", linewidth=0.9, label="mean")
    side.legend(
        loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderaxespad=0
    )


def _course(signal: Signal, track: Track) -> NDArray[np.float64]:
    """Rows of a time and a frequency, from its start to its end.

    They are its track's if that leaves the signal's own width, and else a straight line.
    """
    start, end = signal.start, signal.start + signal.duration
    inner = track[(start < track[:, 0]) & (track[:, 0] < end), :2]
    if len(inner) > 1 and moves(signal, track):
        slopes = np.diff(track[:, 1]) / np.diff(track[:, 0])
        first = (start, track[0, 1] + slopes[0] * (start - track[0, 0]))
        last = (end, track[-1, 1] + slopes[-1] * (end - track[-1, 0]))
        return np.vstack([first, inner, last])
    rise = 0 if math.isnan(signal.drift) else signal.drift * signal.duration / 2
    return np.array([(start, signal.frequency - rise), (end, signal.frequency + rise)])


def _draw_signal(
    axes: Any,
    signal: Signal,
    course: NDArray[np.float64],
    colour: str,
    times: tuple[float, float],
    view: tuple[float, float],
    scale: float,
) -> None:
    half = signal.bandwidth / 2
    corners = np.vstack([np.add(course, (0, -half)), np.add(course, (0, half))[::-1]])
    corners[:, 1] = corners[:, 1].clip(signal.low, signal.high) / scale
    style = "dashed" if signal.artefact else "solid"
    axes.add_patch(
        Polygon(corners, fill=False, edgecolor=colour, linewidth=1.1, linestyle=style)
    )
    if max(signal.duration / np.ptp(times), 2 * half / np.ptp(view)) < _VISIBLE_SHARE:
        axes.plot(
            signal.start,
            signal.frequency / scale,
            "o",
            color=colour,
            fillstyle="none",
            markersize=11,
        )


def _draw_label(
    axes: Any,
    signal: Signal,
    course: NDArray[np.float64],
    text: str,
    colour: str,
    times: tuple[float, float],
    view: tuple[float, float],
    places: list[tuple[float, float]],
) -> None:
    """Takes the free place nearest to the signal's upper left corner, and notes it."""
    top = min(course[0, 1] + signal.bandwidth / 2, signal.high)
    corner_x = (signal.start - times[0]) / np.ptp(times)
    corner_y = (top - view[0]) / np.ptp(view)
    if not view[0] <= signal.frequency <= view[1]:
        text += " (above)" if signal.frequency > view[1] else " (below)"
    corner = (corner_x, min(max(corner_y, 0), 1))
    x = min(corner_x + 0.005, 1 - _LABEL_WIDTH)
    y = min(corner[1] + 0.005, 1 - _LABEL_HEIGHT)
    # Along the signal first, where a label needs no line to it.
    width = signal.duration / np.ptp(times)
    along = range(max(1, int(width / _LABEL_WIDTH)))
    # Lower down it would cover a short signal, so it goes beside that.
    lower_x = min(x + width, 1 - _LABEL_WIDTH) if width < _LABEL_WIDTH else x
    choices = (
        ((lower_x if rows < 0 else x) + step * _LABEL_WIDTH, y + rows * _LABEL_HEIGHT)
        for rows in sorted(range(-12, 13), key=abs)
        for step in along
    )
    for place in choices:
        if 0 <= place[1] <= 1 - _LABEL_HEIGHT + 1e-9 and all(
            abs(place[0] - other[0]) > 0.99 * _LABEL_WIDTH
            or abs(place[1] - other[1]) > 0.99 * _LABEL_HEIGHT
            for other in places
        ):
            places.append(place)
            leader = {"arrowstyle": "-", "color": colour, "linewidth": 0.6, "relpos": (0, 0.5)}
            axes.annotate(
                text,
                (corner_x + place[0] - x, corner[1]),
                place,
                xycoords="axes fraction",
                color=colour,
                fontsize=9,
                verticalalignment="bottom",
                path_effects=[withStroke(linewidth=2.5, foreground="black")],
                arrowprops=leader if place[1] != y or x < corner_x else None,
            )
            return
