# SPDX-License-Identifier: GPL-3.0-or-later
"""The AFC block, on carriers whose frequency is known at every sample."""

import numpy as np
import pytest
from gnuradio import sparsefft

from benchmarks.scenes import noise
from tests.support.flowgraph import make_tag
from tests.support.messages import through

RATE, SIZE = 48e3, 1 << 13
COUNT = 30 * SIZE + 5000
SECONDS = np.arange(COUNT) / RATE
# The middle of a low pass, at up to 200 Hz/s.
PASS_HZ = 5e3 - 200 * 10 * (SECONDS - 2.5) / np.hypot(SECONDS - 2.5, 10)


def carrier(hz):
    return np.exp(2j * np.pi * np.cumsum(hz) / RATE)


def oscillator_hz(samples, afc=None, tags=(), **options):
    """What the block took off each sample. A step in phase would show as a spike."""
    samples = samples.astype(np.complex64)
    afc = afc or sparsefft.afc_c()
    (sink,) = through(afc, samples, SIZE, tags, sample_rate=RATE, **options)
    turn = samples.astype(complex) / np.array(sink.data())
    assert np.abs(np.abs(turn) - 1).max() < 1e-5
    return np.angle(turn[1:] / turn[:-1]) * RATE / (2 * np.pi)


@pytest.mark.parametrize("overlap", [0, SIZE // 2])
def test_a_pass_is_followed_from_the_first_sample_to_the_last(rng, overlap):
    samples = 0.03 * carrier(PASS_HZ) + noise(rng, COUNT, -25)
    error = oscillator_hz(samples, chunk_overlap=overlap, center_freq=437e6) - PASS_HZ[1:]
    assert np.abs(error[SIZE:-SIZE]).max() < 0.5
    assert np.abs(error).max() < 2


def test_a_pass_that_the_analyzer_sees_as_a_band_is_followed_without_lag(rng):
    samples = 0.03 * carrier(PASS_HZ) + noise(rng, COUNT, -25)
    error = oscillator_hz(samples, max_drift_bins=0) - PASS_HZ[1:]
    assert np.abs(error[:-SIZE]).max() < 1.5


def test_a_modulated_signal_is_held_by_its_centre(rng):
    symbols = np.convolve(
        np.repeat(rng.choice([-1, 1], COUNT), 40)[:COUNT], np.hanning(40), "same"
    )
    samples = 0.005 * symbols * carrier(PASS_HZ) + noise(rng, COUNT, -40)
    assert np.abs(oscillator_hz(samples) - PASS_HZ[1:])[4 * SIZE :].max() < 100


def test_the_ranges_pick_the_signal(rng):
    samples = (
        0.03 * carrier(PASS_HZ) + 0.3 * carrier(np.full(COUNT, -9e3)) + noise(rng, COUNT, -40)
    )
    assert np.abs(oscillator_hz(samples) + 9e3).max() < 0.5
    afc = sparsefft.afc_c(search_ranges=[(1e6, 1.01e6)])
    assert np.abs(oscillator_hz(samples, afc, center_freq=1e6) - PASS_HZ[1:]).max() < 2


def test_it_rests_before_a_signal_coasts_through_a_fade_and_stays_after(rng):
    chunk = np.arange(COUNT) // SIZE
    is_on = (chunk >= 3) & (chunk < 20) & (chunk != 10) & (chunk != 11)
    hz = oscillator_hz(0.03 * is_on * carrier(PASS_HZ) + noise(rng, COUNT, -40))
    assert np.abs(hz[: 3 * SIZE - 1]).max() < 0.01
    assert np.abs(hz - PASS_HZ[1:])[3 * SIZE : 20 * SIZE].max() < 5
    assert np.ptp(hz[27 * SIZE :]) < 0.05


def test_a_retune_moves_the_oscillator_on_its_own_sample(rng):
    retune = 12 * SIZE + 3000
    baseband = PASS_HZ - 8e3 * (np.arange(COUNT) > retune)
    samples = 0.03 * carrier(baseband) + noise(rng, COUNT, -40)
    hz = oscillator_hz(samples, tags=[make_tag(retune, "rx_freq", 8e3)])
    assert np.abs(hz - baseband[1:]).max() < 2
