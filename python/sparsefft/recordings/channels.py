# SPDX-License-Identifier: GPL-3.0-or-later
"""Groups the transmissions by the frequency that they use, whichever tuning saw them."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .coverage import Coverage
from .passes import Part, part_of
from .rows import Signal

CHANNEL_DTYPE = np.dtype(
    [
        ("frequency", float),
        ("bandwidth", float),
        ("count", int),
        ("power_db", float),
        ("occupancy", float),
    ]
)

# What a band carries moves its centre by up to this share of its width.
_CENTRE_SCATTER = 0.1
# How well a good crystal, and a tuner's synthesiser, come back to a frequency.
_REPEATABILITY = 2e-6
# Signals that are on at once share a channel only if their widths are this alike.
_LIKE_WIDTHS = 3
# A receiver's filter falls off over this share of the rate, at either edge.
_EDGE_SHARE = 0.1


class _Sighting(NamedTuple):
    signal: Signal
    # What it covered, and at least one bin.
    width: float
    center_freq: float


@dataclass
class _Channel:
    """Its frequency, widths and power are means over the time of those that measure it."""

    frequency: float = 0
    bandwidth: float = 0
    width: float = 0
    power: float = 0
    seconds: float = 0
    sightings: list[_Sighting] = field(default_factory=list)

    def add(self, sighting: _Sighting) -> None:
        signal = sighting.signal
        self.sightings.append(sighting)
        self.seconds += signal.duration
        share = signal.duration / self.seconds if self.seconds else 1
        self.frequency += share * (signal.frequency - self.frequency)
        self.bandwidth += share * (signal.bandwidth - self.bandwidth)
        self.width += share * (sighting.width - self.width)
        self.power += share * (10 ** (signal.power_db / 10) - self.power)

    def overlap(self, other: _Channel) -> float:
        """The width that they share, with what a retune may have moved them apart."""
        reach = (self.width + other.width) / 2 - abs(self.frequency - other.frequency)
        return min(reach, self.width, other.width) + _REPEATABILITY * abs(self.frequency)

    def unite(self, other: _Channel) -> None:
        """Each is what one edge of a tuning left of the same band."""
        low = min(one.frequency - one.bandwidth / 2 for one in (self, other))
        high = max(one.frequency + one.bandwidth / 2 for one in (self, other))
        density = max(one.power / one.width for one in (self, other))
        self.frequency, self.bandwidth = (low + high) / 2, high - low
        self.power = max(self.power, other.power, density * self.bandwidth)
        self.sightings += other.sightings

    def busy_seconds(self) -> float:
        busy, until = 0.0, -math.inf
        for start, duration in sorted((one.start, one.duration) for one, *_ in self.sightings):
            busy += max(0, start + duration - max(start, until))
            until = max(until, start + duration)
        return busy


def channels_of(
    signals: list[Signal], parts: list[Part], coverage: Coverage, is_real: bool
) -> NDArray[np.void]:
    """In order of frequency. What the receiver made is left out."""
    rate = coverage.sample_rate
    tuned_seconds: dict[float, float] = defaultdict(float)
    for part in parts:
        samples = min(part.end, coverage.sample_end) - part.first
        tuned_seconds[part.capture.center_freq] += max(0, samples) / (
            rate * part.capture.relative_rate
        )
    # The offsets from its centre that a tuning sees well.
    low, high = (0 if is_real else _EDGE_SHARE - 0.5) * rate, (0.5 - _EDGE_SHARE) * rate

    whole: list[_Sighting] = []
    at_bottom: list[_Sighting] = []
    at_top: list[_Sighting] = []
    for signal in sorted(signals, key=lambda one: one.start):
        if signal.artefact:
            continue
        capture = part_of(signal, parts).capture
        centre = capture.center_freq
        sweep = 0 if math.isnan(signal.drift) else abs(signal.drift) * signal.duration
        width = max(signal.bandwidth + sweep, coverage.resolution)
        kind = whole
        if len(tuned_seconds) > 1 and signal.high > centre + high * capture.relative_rate:
            kind = at_top
        elif len(tuned_seconds) > 1 and signal.low < centre + low * capture.relative_rate:
            kind = at_bottom
        kind.append(_Sighting(signal, width, centre))

    channels = _grouped(whole, coverage.resolution)
    tops, bottoms = (
        _left_over(_grouped(cut, coverage.resolution), channels) for cut in (at_top, at_bottom)
    )
    united, tops, bottoms = _paired(tops, bottoms)
    channels += united
    sources = channels + tops + bottoms
    channels += [one for one in tops if not _is_alias(one, -rate, sources)]
    channels += [one for one in bottoms if not _is_alias(one, rate, sources)]

    centres, seconds = np.array(list(tuned_seconds.items())).T
    rows = []
    for one in sorted(channels, key=lambda channel: channel.frequency):
        # A tuning that has it at its edge counts only if it has ever shown it.
        is_tuned = (centres + low <= one.frequency) & (one.frequency <= centres + high)
        is_tuned |= np.isin(centres, [sighting.center_freq for sighting in one.sightings])
        occupancy = min(1, one.busy_seconds() / seconds[is_tuned].sum())
        power_db = 10 * math.log10(one.power)
        rows.append((one.frequency, one.bandwidth, len(one.sightings), power_db, occupancy))
    return np.array(rows, CHANNEL_DTYPE)


def _grouped(sightings: list[_Sighting], resolution: float) -> list[_Channel]:
    """Leader clustering, in order of time.

    A transmission joins a channel of a like width if each has the other's centre within it.
    A channel that is free also takes any other whose centre is as near as a centre scatters.
    """
    channels: list[_Channel] = []
    frequencies, widths, busy_until = np.zeros((3, len(sightings)))
    for sighting in sightings:
        signal, known = sighting.signal, slice(len(channels))
        narrower = np.minimum(widths[known], sighting.width)
        wider = np.maximum(widths[known], sighting.width)
        reach = np.where(wider <= _LIKE_WIDTHS * narrower, narrower / 2, 0)
        scatter = _CENTRE_SCATTER * wider + _REPEATABILITY * abs(signal.frequency) + resolution
        is_free = busy_until[known] <= signal.start
        reach = np.where(is_free, np.maximum(narrower / 2, scatter), reach)
        distance = np.abs(frequencies[known] - signal.frequency)
        near = np.flatnonzero(distance < reach)
        if len(near):
            unlikeness = distance[near] / reach[near] + np.log10(wider[near] / narrower[near])
            index = int(near[np.argmin(unlikeness)])
        else:
            index = len(channels)
            channels.append(_Channel())
        channels[index].add(sighting)
        frequencies[index], widths[index] = channels[index].frequency, channels[index].width
        busy_until[index] = max(busy_until[index], signal.start + signal.duration)
    return channels


def _left_over(pieces: list[_Channel], channels: list[_Channel]) -> list[_Channel]:
    """What a tuning's edge has cut counts for the channel that holds it, unmeasured."""
    left = []
    for piece in pieces:
        homes = [
            one
            for one in channels
            if one.overlap(piece) > piece.width / 2 and not _are_side_by_side(one, piece)
        ]
        if homes:
            min(homes, key=lambda one: one.width).sightings += piece.sightings
        else:
            left.append(piece)
    return left


def _are_side_by_side(one: _Channel, other: _Channel) -> bool:
    """Whether one tuning shows both, with widths too unlike for one transmitter."""
    centres = {sighting.center_freq for sighting in one.sightings}
    return any(sighting.center_freq in centres for sighting in other.sightings) and (
        max(one.width, other.width) > _LIKE_WIDTHS * min(one.width, other.width)
    )


def _is_alias(piece: _Channel, shift: float, sources: list[_Channel]) -> bool:
    """What lies just beyond one edge of a tuning shows, weakened, just within the other."""
    origin = replace(piece, frequency=piece.frequency + shift)
    return any(
        one.power > piece.power and one.overlap(origin) > piece.width / 2 for one in sources
    )


def _paired(
    tops: list[_Channel], bottoms: list[_Channel]
) -> tuple[list[_Channel], list[_Channel], list[_Channel]]:
    """Joins what only the edges of two tunings saw, and also returns those that are left."""
    overlaps = [
        (overlap / max(top.width, bottom.width), top_index, bottom_index)
        for top_index, top in enumerate(tops)
        for bottom_index, bottom in enumerate(bottoms)
        if (overlap := top.overlap(bottom)) > -_CENTRE_SCATTER * min(top.width, bottom.width)
    ]
    lone_tops, lone_bottoms = set(range(len(tops))), set(range(len(bottoms)))
    united = []
    for _, top_index, bottom_index in sorted(overlaps, reverse=True):
        if top_index in lone_tops and bottom_index in lone_bottoms:
            tops[top_index].unite(bottoms[bottom_index])
            united.append(tops[top_index])
            lone_tops.remove(top_index)
            lone_bottoms.remove(bottom_index)
    return united, [tops[one] for one in lone_tops], [bottoms[one] for one in lone_bottoms]
