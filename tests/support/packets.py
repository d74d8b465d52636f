# SPDX-License-Identifier: GPL-3.0-or-later
"""Transmissions at -30 dBFS whose bits, curves and frequencies are known."""

from typing import NamedTuple

import numpy as np

from benchmarks.scenes import noise
from tests.support.recordings import core, write_sigmf

RATE, CENTRE = 250e3, 433.92e6
_AMPLITUDE = 10 ** (-30 / 20)
_BAUD = 5000


class Packet(NamedTuple):
    hz: float
    start: float
    bits: list[int]
    baud: float = _BAUD

    @property
    def seconds(self):
        return len(self.bits) / self.baud


def add_packet(rng, samples, hz, start, bits=200):
    """FSK with an index of 1."""
    packet = Packet(hz, start, rng.permutation(np.arange(bits) % 2).tolist())
    shift = np.repeat(np.subtract(packet.bits, 0.5) * _BAUD, round(RATE / _BAUD))
    first = round(start * RATE)
    samples[first : first + len(shift)] += _AMPLITUDE * np.exp(
        2j * np.pi * np.cumsum(hz + shift) / RATE
    )
    return packet


def bits_in(samples, sample_rate, start, packet):
    """By a discriminator, at the times at which they were sent."""
    turns = np.angle(samples[1:] * samples[:-1].conj())
    times = start + (np.arange(len(turns)) + 0.5) / sample_rate
    middles = packet.start + (np.arange(len(packet.bits)) + 0.5) / packet.baud
    return (np.interp(middles, times, turns) > 0).astype(int).tolist()


def two_packets(rng):
    """Beside a carrier that is 20 dB stronger."""
    time = np.arange(400_000) / RATE
    samples = noise(rng, len(time), -55) + 10 * _AMPLITUDE * np.exp(2j * np.pi * 60e3 * time)
    sent = [add_packet(rng, samples, *place) for place in ((35e3, 0.2), (95e3, 1.0))]
    return samples.astype(np.complex64), sent


def beacon(rng, seconds, rate, noise_db=-35, swing_hz=200):
    """A carrier on a satellite's curve. Also returns its frequency as a function of time."""

    def hz_at(time):
        return 2000 - swing_hz * (time - seconds / 2) / np.hypot(
            time - seconds / 2, seconds / 3
        )

    phase = 2 * np.pi * np.cumsum(hz_at(np.arange(round(seconds * rate)) / rate)) / rate
    samples = _AMPLITUDE * np.exp(1j * phase) + noise(rng, len(phase), noise_db)
    return samples.astype(np.complex64), hz_at


class Transmitter(NamedTuple):
    hz: float
    width: float
    duty: float = 1


def swept_recording(rng, folder):
    """Three rounds of three tunings that overlap, with a carrier and bands in the overlaps."""
    step, length = 200e3, 50_000
    transmitters = [
        Transmitter(CENTRE - 40e3, 10e3, duty=0.5),
        Transmitter(CENTRE + 85e3, 0),
        Transmitter(CENTRE + 120e3, 24e3),
        Transmitter(CENTRE + 300e3, 70e3),
    ]
    offsets = np.fft.fftfreq(length, 1 / RATE)
    captures, parts = [], []
    for index in range(9):
        centre = CENTRE + index % 3 * step
        samples = noise(rng, length, -50) + 0.003
        for one in transmitters:
            width = max(one.width, RATE / length)
            inside = np.abs(centre + offsets - one.hz) < width / 2
            phases = np.exp(2j * np.pi * rng.random(length))
            signal = np.fft.ifft(inside * phases) * _AMPLITUDE * (length * RATE / width) ** 0.5
            samples += signal * (np.arange(length) < one.duty * length)
        captures.append(core(sample_start=index * length, frequency=centre))
        parts.append(samples.astype(np.complex64))
    content = np.concatenate(parts).tobytes()
    return write_sigmf(folder, content, captures, sample_rate=RATE), transmitters
