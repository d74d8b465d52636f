# SPDX-License-Identifier: GPL-3.0-or-later
"""Each report prints a table, may draw a figure, and returns whether its target is met."""

from __future__ import annotations

from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..markdown import print_headings, print_row
from ..scenes import REFERENCE_SNR_DB, line_scene
from ..timing import median_seconds, one_core_engine
from .hard_scenes import SCENES, count_lines
from .moving import count_false_drifts, measure_drift, measure_packets
from .planted import Case, measure

LEAST_FOUND_SHARE = 0.99
MOST_OVER_BOUND = 2
MOST_FALSE_SHARE = 1e-4

_SIZES = {"sublinear": 18, "pruned": 16, "dense": 14}
_CASES = [
    Case(name, size, is_real) for is_real in (False, True) for name, size in _SIZES.items()
]
_LIGHT_CASES = [Case(name, 16, dynamic_range_db=45) for name in _SIZES]


def _figure(columns: int = 1) -> tuple[Figure, Any]:
    figure = Figure(figsize=(4 + 3.5 * columns, 4.2), dpi=90, layout="constrained")
    axes = figure.subplots(ncols=columns)
    for panel in figure.axes:
        panel.grid(alpha=0.3)
    return figure, axes


def _style(case: Case) -> dict[str, str]:
    return {
        "color": f"C{list(_SIZES).index(case.algorithm)}",
        "linestyle": "--" if case.is_real else ":" if case.dynamic_range_db else "-",
        "label": str(case),
    }


def report_detection(chunks: int, picture: Path) -> bool:
    margins_db = [float(margin) for margin in range(-7, 3)]
    figure, axes = _figure()
    print_headings("plan", "stated `min_snr_db`", "found there", "found 3 dB under it")
    met = True
    for case in _CASES + _LIGHT_CASES:
        outcomes = dict(zip(margins_db, measure(case, margins_db, chunks), strict=True))
        stated = outcomes[0]
        shares = [100 * outcome.found_share for outcome in outcomes.values()]
        axes.plot(stated.stated_db + np.array(margins_db), shares, **_style(case))
        axes.plot(stated.stated_db, 100 * stated.found_share, "o", color=_style(case)["color"])
        print_row(
            case,
            f"{stated.stated_db:.1f}",
            f"{stated.found_share:.2%}",
            f"{outcomes[-3].found_share:.0%}",
        )
        met &= stated.found_share >= LEAST_FOUND_SHARE
    axes.set(xlabel="line power over total noise power (dB)", ylabel="lines found (%)")
    axes.set_title("Detection. A dot marks the level that the plan states")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize="x-small")
    figure.savefig(picture)
    return met


def report_frequency_error(chunks: int, picture: Path) -> bool:
    margins_db = [0.0, 5, 10, 20, 30, 40, 50]
    figure, axes = _figure()
    print_headings("plan", *(f"+{margin:.0f} dB" for margin in margins_db))
    met = True
    for case in _CASES:
        ratios = [outcome.over_bound for outcome in measure(case, margins_db, chunks)]
        axes.plot(margins_db, ratios, marker=".", **_style(case))
        print_row(case, *(f"{ratio:.2f}" for ratio in ratios))
        met &= max(ratios[margins_db.index(10) :]) <= MOST_OVER_BOUND
    axes.axhline(1, color="black")
    axes.set(xlabel="dB above the stated level", ylabel="RMS error / bound", ylim=(0, 2.5))
    axes.set_title("Frequency error against the Cramér-Rao bound for the samples read")
    axes.legend(ncols=2, fontsize="small", loc="lower center")
    figure.savefig(picture)
    return met


def report_false_lines(chunks: int) -> bool:
    cases = [case for case in _CASES if not case.is_real]
    print_headings("scene", *cases)
    met = True
    for name, scene in SCENES.items():
        tallies = [count_lines(case, scene, chunks) for case in cases]
        print_row(
            name,
            *(
                f"{tally.invented} of {tally.reported:,} ({tally.reported / tally.planted:.0%})"
                for tally in tallies
            ),
        )
        met &= all(tally.invented <= MOST_FALSE_SHARE * tally.reported for tally in tallies)
    return met


def report_drift(chunks: int) -> bool:
    """Making chirps is slow, so this takes a tenth of the chunks."""
    margins_db = [0.0, 10, 30]
    print_headings(
        "plan", "drift up to", "level", "found", "frequency / bound", "drift / bound",
        "frequency / stated", "drift / stated",
    )  # fmt: skip
    met = True
    for case, most_bins in ((_CASES[0], 1000), (_CASES[1], 200)):
        outcomes = measure_drift(case, most_bins, margins_db, chunks // 10)
        for margin_db, outcome in zip(margins_db, outcomes, strict=True):
            found_share, *ratios = astuple(outcome)
            print_row(
                case,
                f"{most_bins:,} bins",
                f"+{margin_db:.0f} dB",
                f"{found_share:.1%}",
                *(f"{ratio:.2f}" for ratio in ratios),
            )
            if margin_db >= 10:
                met &= found_share >= LEAST_FOUND_SHARE and max(ratios) <= MOST_OVER_BOUND
    print_headings("plan", "steady lines with a drift")
    for case in _CASES[:2]:
        drifting, found = count_false_drifts(case, chunks)
        print_row(case, f"{drifting} of {found:,}")
        met &= drifting <= MOST_FALSE_SHARE * found
    return met


def report_packets(chunks: int) -> None:
    print_headings(
        "SNR in its band", "one detection", "centre", "width", "start", "power",
        "centre / stated", "start / stated",
    )  # fmt: skip
    for snr_db in (6, 12, 25, 50):
        outcome = measure_packets(snr_db, chunks // 10)
        print_row(
            f"{snr_db} dB",
            f"{outcome.single_share:.1%}",
            f"{outcome.centre:.1%}",
            f"{outcome.width:.1%}",
            f"{outcome.time:,.0f}",
            f"{outcome.power_db:.2f} dB",
            f"{outcome.centre_over_stated:.2f}",
            f"{outcome.time_over_stated:.2f}",
        )


def _crossing(places: list[int], ours: list[float], theirs: list[float]) -> float | None:
    """Where the faster of two changes for the last time, interpolated on log scales."""
    lead = np.log(np.divide(theirs, ours))
    changes = np.flatnonzero(lead[:-1] * lead[1:] < 0)
    if len(changes) == 0:
        return None
    before = changes[-1]
    share = lead[before] / (lead[before] - lead[before + 1])
    return float(places[before] * (places[before + 1] / places[before]) ** share)


def _draw_race(axes: Any, label: str, scenes: dict[int, tuple[int, int]]) -> None:
    """`scenes` has a size and a number of lines for each place on the axis."""
    times = [
        median_seconds(
            line_scene(np.random.default_rng([size, lines]), size, lines).samples,
            {"gr-sparsefft": one_core_engine(sparsity=lines, min_snr_db=REFERENCE_SNR_DB)},
        )
        for size, lines in scenes.values()
    ]
    curves = {name: [1e3 * time[name] for time in times] for name in times[0]}
    for name, curve in curves.items():
        axes.loglog(list(scenes), curve, marker=".", label=name)
    ours = curves.pop("gr-sparsefft")
    for name, curve in curves.items():
        crossing = _crossing(list(scenes), ours, curve)
        print_row(label, name, f"{crossing:,.0f}" if crossing else "none")
        if crossing:
            axes.axvline(crossing, color="grey", linestyle=":")
    axes.set(xlabel=label, ylabel="ms on one core")
    axes.legend()


def report_speed(picture: Path) -> None:
    figure, (by_size, by_lines) = _figure(2)
    print_headings("against", "peer", "level with it at")
    sizes = [1 << log2_size for log2_size in range(12, 25)]
    _draw_race(by_size, "N, with 50 lines", {size: (size, 50) for size in sizes})
    by_size.set_xscale("log", base=2)
    counts = [1, 3, 10, 30, 100, 300, 1000, 3000, 10000]
    _draw_race(by_lines, "lines in 2^20 samples", {lines: (1 << 20, lines) for lines in counts})
    figure.suptitle("Time for one chunk. Dotted: level with a dense FFT alone")
    figure.savefig(picture)
