# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio import blocks, gr, sparsefft
from gnuradio.filter import firdes

from benchmarks.scenes import noise, tones
from tests.support.flowgraph import make_tag, wait_until
from tests.support.messages import (
    RATE,
    SIZE,
    analyzer_of,
    cancelled,
    level_db,
    source_of,
    through,
)

FREQUENCIES = np.array([0.10123, -0.20456, 0.31789])


@pytest.mark.parametrize(
    ("size", "overlap", "per_symbol"), [(SIZE, 0, 4), (SIZE, SIZE // 2, 8), (1 << 18, 0, 2)]
)
def test_tones_30_db_over_qpsk_are_cut_by_40_db_and_cost_it_under_1_db(
    rng, size, overlap, per_symbol
):
    count = 1 << 19
    taps = np.array(firdes.root_raised_cosine(1, per_symbol, 1, 0.35, 16 * per_symbol + 1))
    taps /= np.linalg.norm(taps)
    symbols = np.exp(1j * np.pi / 4 * (2 * rng.integers(4, size=count // per_symbol) + 1))
    clean = np.convolve(np.kron(symbols, np.eye(per_symbol)[0]), taps, "same")
    # 20 dB in the matched filter, and so the tones' remains count in full.
    clean += noise(rng, count, -20)
    frequencies = np.array([-0.4123, -0.2045, 0.0317, 0.2179, 0.3891]) / per_symbol
    amplitude = 10 ** (30 / 20) / np.sqrt(per_symbol)
    out = cancelled(
        clean + tones(count, frequencies, [amplitude] * 5), size, chunk_overlap=overlap
    )

    def error_db(samples):
        return level_db((np.convolve(samples, taps, "same")[::per_symbol] - symbols)[20:-20])

    assert level_db(out - clean) < 20 * np.log10(amplitude) - 55
    assert error_db(out) - error_db(clean) < 1


@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize(
    ("size", "overlap"), [(256, 0), (512, 0), (5000, 1234), (4096, 4000), (SIZE, 0)]
)
def test_the_lines_are_removed_or_kept_to_the_streams_last_sample(rng, real, size, overlap):
    count = 4 * size + size // 3
    lines = tones(count, [*FREQUENCIES, 0], [1, 0.5j, -0.1, 0.2])
    rest = noise(rng, count, -50)
    lines, rest = (lines.real, rest.real) if real else (lines, rest)
    make = sparsefft.canceller_f if real else sparsefft.canceller_c
    for canceller, expected in ((make(), rest), (make(keep=True), lines)):
        out = cancelled(lines + rest, size, canceller, chunk_overlap=overlap)
        assert len(out) == count
        assert level_db(out - expected) < -58
        assert np.abs(out - expected).max() < 0.01


def test_the_second_output_is_the_original_and_both_have_the_tags(rng):
    samples = (tones(100_000, 0.1, 1) + noise(rng, 100_000, -40)).astype(np.complex64)
    tags = [make_tag(offset, "mine", offset) for offset in (0, 5, 99_999)]
    out, original = through(sparsefft.canceller_c(), samples, 30_000, tags, outputs=2)
    assert np.array_equal(original.data(), samples)
    for sink in (out, original):
        assert [tag.offset for tag in sink.tags()] == [0, 0, 5, 30_000, 60_000, 99_999]


def test_ranges_and_a_level_limit_what_is_removed(rng):
    count, amplitudes = 4 * 4096, np.array([1, 0.1, 0.01])
    samples = tones(count, FREQUENCIES, amplitudes) + noise(rng, count, -60)
    for options, left in (
        ({"search_ranges": [(1e8 + 3e5, 1e8 + 4e5), (0, 1e8)]}, [0]),
        ({"min_power_db": -30}, [2]),
        ({"min_power_db": 10}, [0, 1, 2]),
    ):
        out = cancelled(samples, 4096, sparsefft.canceller_c(**options), center_freq=1e8)
        assert level_db(out - tones(count, FREQUENCIES[left], amplitudes[left])) < -59


def test_it_works_on_both_sides_of_a_retune_in_mid_chunk(rng):
    parts = [
        tones(count, f, 1) for count, f in zip((10_000, 9000, 4500), FREQUENCIES, strict=True)
    ]
    samples = np.concatenate(parts) + noise(rng, 23_500, -50)
    tags = [make_tag(10_000, "rx_freq", 1e8), make_tag(19_000, "rx_rate", 2 * RATE)]
    for overlap in (0, 1024):
        assert np.abs(cancelled(samples, 4096, tags=tags, chunk_overlap=overlap)).max() < 0.02


def test_no_line_is_put_where_it_has_stopped(rng):
    rest = noise(rng, 4096 + 3000, -50)
    samples = rest + np.append(tones(4096, 0.1, 1), np.zeros(3000))
    assert level_db(cancelled(samples, 4096) - rest) < -55


def swept(count, size, bins_per_chunk, start=0.15):
    time = np.arange(count)
    return np.exp(2j * np.pi * time * (start + bins_per_chunk / size**2 * time / 2))


def chunk_levels_db(samples, size):
    return np.array([level_db(part) for part in np.split(samples, len(samples) // size)])


@pytest.mark.parametrize(
    ("size", "overlap", "bins", "real", "start"),
    [
        (SIZE, 0, 0.5, False, 0.15),
        (SIZE, 0, -1500, False, 0.15),
        (SIZE, SIZE // 2, 70, False, 0.498),
        (50_000, 1234, 5, False, -0.3),
        (SIZE, 0, 70, True, 0.15),
    ],
)
def test_a_drifting_line_is_cut_by_60_db_to_the_streams_last_sample(
    rng, size, overlap, bins, real, start
):
    count = 4 * size + size // 2
    lines = 31.6 * swept(count, size, bins, start) + tones(count, -0.1, 3)
    rest = noise(rng, count, 0)
    lines, rest = (lines.real, rest.real) if real else (lines, rest)
    out = cancelled(lines + rest, size, chunk_overlap=overlap)
    assert level_db(out - rest) < level_db(lines) - 60


def test_a_sweep_that_curves_is_cut_by_40_db(rng):
    count = 12 * SIZE
    frequency = 0.1 + 300 / SIZE * np.sin(2 * np.pi * np.arange(count) / (64 * SIZE))
    rest = noise(rng, count, -30)
    out = cancelled(np.exp(2j * np.pi * np.cumsum(frequency)) + rest, SIZE)
    assert chunk_levels_db(out - rest, SIZE).max() < -40


def test_a_drifting_line_outside_the_ranges_stays(rng):
    count = 3 * SIZE
    rest = swept(count, SIZE, 70, -0.2) + noise(rng, count, -40)
    canceller = sparsefft.canceller_c(search_ranges=[(0, RATE / 2)])
    assert level_db(cancelled(swept(count, SIZE, 70) + rest, SIZE, canceller) - rest) < -60


def speech(rng, loudness):
    """Noise from 0.01 to 0.06 cycles a sample, with this r.m.s. value at each sample."""
    frequencies = np.fft.rfftfreq(len(loudness))
    spectrum = np.fft.rfft(rng.normal(size=len(loudness)))
    voice = np.fft.irfft(spectrum * ((frequencies > 0.01) & (frequencies < 0.06)))
    return loudness * voice / voice.std() + rng.normal(0, 0.01, len(loudness))


@pytest.mark.parametrize("overlap", [0, 4096])
def test_a_whistle_is_removed_while_speech_hides_it_and_no_longer_than_it_lasts(rng, overlap):
    size = 8192
    chunks = np.arange(32 * size) / size
    is_loud = (chunks > 3.3) & (chunks < 20.6)
    wanted = speech(rng, np.where(is_loud, 4, 0.3))
    turn = tones(len(chunks), 0.0234, 1)
    samples = wanted + 0.5 * turn.real * (chunks < 24.4)
    sink = through(sparsefft.canceller_f(), samples, size, chunk_overlap=overlap)[0]
    out = np.array(sink.data())

    found = [sparsefft.spectrum_from_message(tag.value).frequencies for tag in sink.tags()]
    missed = sum(not np.any(np.abs(hz / RATE - 0.0234) < 1 / size) for hz in found)
    assert missed > 0.6 * len(found)
    assert np.mean((out == samples.astype(np.float32))[is_loud]) < 0.01
    # The speech's own part at that frequency is about 0.07.
    assert 2 * abs(np.mean((out * turn.conj())[is_loud])) < 0.05
    assert level_db((out - wanted)[is_loud]) < level_db(wanted[is_loud]) - 18
    assert np.abs(out - wanted)[chunks > 24.45].max() < 1e-6


def test_a_line_that_ends_while_hidden_is_given_up_and_leaves_no_tone(rng):
    size = 4096
    chunks = np.arange(60 * size) / size
    wanted = speech(rng, np.where(chunks > 2, 30, 0.1))
    turn = tones(len(chunks), 0.0234, 1)
    out = cancelled(wanted + 0.5 * turn.real * (chunks < 3), size)
    assert np.all(chunk_levels_db(out, size)[3:] < chunk_levels_db(wanted, size)[3:] + 0.05)
    assert np.abs(out - wanted)[chunks > 50].max() < 1e-4


@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize(("size", "overlap"), [(1024, 0), (8192, 0), (8192, 4096), (SIZE, 0)])
def test_a_keyed_line_is_removed_to_the_sample_and_nothing_is_put_in_its_gaps(
    rng, real, size, overlap
):
    chunks = np.arange(7 * size) / size
    is_on = np.searchsorted([2.43, 3.2, 3.5, 3.7, 5.93], chunks) % 2 == 0
    line, rest = tones(len(chunks), 0.1234, 1) * is_on, noise(rng, len(chunks), -40)
    line, rest = (line.real, rest.real) if real else (line, rest)
    assert np.abs(cancelled(line + rest, size, chunk_overlap=overlap) - rest).max() < 0.03


def test_the_sidebands_of_regular_keying_do_not_ring_in_its_gaps(rng):
    chunks = np.arange(5 * SIZE) / SIZE
    line = tones(len(chunks), 0.1, 1) * ((chunks < 1) | (3.3 * chunks % 1 < 0.6))
    rest = tones(len(chunks), 0.1 + 40.5 / SIZE, 0.01) + noise(rng, len(chunks), -30)
    out = cancelled(line + rest, SIZE, sparsefft.canceller_c(min_power_db=-35))
    assert level_db(out - rest) < -50


def test_a_line_that_hops_by_a_few_bins_leaves_nothing_behind(rng):
    size = 8192
    parts = [tones(2 * size, 0.1 + bins / size, 1) for bins in (0, 2, 7, 6)]
    rest = noise(rng, 8 * size, -40)
    assert level_db(cancelled(np.concatenate(parts) + rest, size) - rest) < -60


def test_overlapping_chunks_are_cross_faded(rng):
    count = 8 * 4096
    # Each chunk fits this wandering level a little differently.
    samples = tones(count, 0.1, 1) * (1 + 0.01 * np.sin(np.arange(count) / 200)) + noise(
        rng, count, -30
    )

    def worst_step(overlap):
        kept = cancelled(
            samples,
            4096,
            sparsefft.canceller_c(keep=True, min_power_db=-10),
            chunk_overlap=overlap,
        )
        return np.abs(np.diff(kept / tones(count, 0.1, 1))).max()

    assert worst_step(2048) < worst_step(0) / 3


def test_a_nan_that_the_analyzer_did_not_read_does_not_spread(rng):
    samples = tones(1 << 20, 0.1, 1) + noise(rng, 1 << 20, -40)
    samples[123_456] = np.nan
    out = cancelled(samples, 1 << 20)
    assert np.isnan(out).sum() == 1
    assert level_db(out[~np.isnan(out)]) < -39


def test_setters_work_while_it_runs_and_it_goes_on_after_unlock():
    samples = tones(1000, 0.125, 1).astype(np.complex64)
    top, canceller, probe = gr.top_block(), sparsefft.canceller_c(), blocks.probe_signal_c()
    source, tagger = source_of(samples, repeat=True), sparsefft.burst_tagger_c()
    top.connect(
        source, blocks.throttle(8, RATE), analyzer_of(samples, 20_000), tagger, canceller, probe
    )
    top.start()
    try:
        canceller.set_keep(True)
        wait_until(lambda: abs(abs(probe.level()) - 1) < 1e-3)
        top.lock()
        top.unlock()
        canceller.set_keep(False)
        wait_until(lambda: abs(probe.level()) < 1e-3)
        canceller.set_min_power_db(3)
        wait_until(lambda: abs(probe.level()) > 0.9)
    finally:
        top.stop()
        top.wait()


def test_a_second_stage_obeys_its_own_analyzer(rng):
    samples = tones(4 * SIZE, FREQUENCIES[:2], [0.3, 0.1]) + noise(rng, 4 * SIZE, -60)
    top, sink = gr.top_block(), blocks.vector_sink_c()
    stages = [
        (analyzer_of(samples, SIZE, sparsity=1), sparsefft.canceller_c()) for _ in range(2)
    ]
    top.connect(source_of(samples), *stages[0], *stages[1], sink)
    top.run()
    assert level_db(np.array(sink.data())) < -59
