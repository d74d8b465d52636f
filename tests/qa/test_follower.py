# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pmt
import pytest
from gnuradio import blocks, filter, gr, sparsefft

from benchmarks.scenes import noise
from tests.support.flowgraph import wait_until
from tests.support.messages import (
    RATE,
    SIZE,
    analyzer_of,
    attach,
    outputs_for,
    source_of,
    spectrum,
    sweep,
)


def steered(chunks, **options):
    messages = [spectrum(index, lines, center_freq=1e8) for index, lines in enumerate(chunks)]
    (sent,) = outputs_for(sparsefft.follower(**options), messages, "freq")
    assert all(key == "freq" for key, _ in sent)
    return [round(value) for _, value in sent]


def test_the_strongest_signal_in_the_ranges_is_followed_without_hunting():
    def chunk(one_db, other_db):
        return [(1e8 + 1e5, one_db), (1e8 + 2e5, other_db), (1e8 - 1e5, 0)]

    chunks = [
        chunk(-20, -21),
        chunk(-21, -20),
        chunk(-21, -20)[1:],
        chunk(-20, -21),
        chunk(-24, -20),
    ]
    assert steered(chunks, search_ranges=(1e8, 2e8)) == [1e5, 2e5]
    assert steered(chunks) == [-1e5]
    assert steered(chunks, search_ranges=[(0, 1)]) == []


def test_the_dead_band_sets_how_often_it_steers():
    chunks = [[(1e8 + 10 * index, 0)] for index in range(100)]
    assert len(steered(chunks, dead_band_hz=0)) == 100
    assert len(steered(chunks, dead_band_hz=2000)) == 1


@pytest.mark.parametrize(
    ("size", "dead_band"), [(4096, 0), (1 << 14, 200), (SIZE, 0), (SIZE, 4000)]
)
def test_a_pass_that_drifts_by_20_khz_is_held_within_a_channel_or_the_dead_band(
    rng, size, dead_band
):
    count = 1 << 22
    truth = 1e5 - 1e4 * np.tanh(6 * (np.arange(count) / count - 0.5))
    samples = np.exp(2j * np.pi * np.cumsum(truth) / RATE) + noise(rng, count, 0)
    top, analyzer = gr.top_block(), analyzer_of(samples, size)
    top.connect(source_of(samples), analyzer)
    spectra = attach(top, analyzer, "spectrum")
    top.run()

    # A message does not say when it was sent, so each check replays the chunks up to then.
    messages = [spectra.get_message(index) for index in range(spectra.num_messages())]
    limit = max(dead_band, RATE / analyzer.plan().frame_size)
    for end in np.linspace(1, len(messages) - 1, 16).astype(int):
        follower = sparsefft.follower(dead_band_hz=dead_band)
        _, aim = outputs_for(follower, messages[:end], "freq")[0][-1]
        assert np.abs(truth[end * size : (end + 1) * size] - aim).max() <= limit


def test_it_settles_between_the_tones_of_a_slowly_keyed_beacon():
    chunks = [[(1e8 + 1e5 + (200 if index % 14 < 7 else -200), 0)] for index in range(100)]
    assert steered(chunks) == [100200, 99800, 100000]


@pytest.mark.parametrize("size", [1024, 4096])
def test_keying_clicks_and_noise_in_the_pauses_do_not_move_it(rng, size):
    rate, count = 48e3, 1 << 20
    keying = np.repeat(rng.choice([0, 1, 1], count // 3840 + 1), 3840)[:count]
    keying[:8192] = 1
    carrier = np.exp(2j * np.pi * 3000 / rate * np.arange(count))
    samples = 0.03 * keying * carrier + noise(rng, count, -35)
    top, follower = gr.top_block(), sparsefft.follower()
    analyzer = sparsefft.analyzer_c(fft_size=size, sample_rate=rate, random_seed=1)
    top.connect(source_of(samples), analyzer)
    top.msg_connect(analyzer, "spectrum", follower, "spectrum")
    sent = attach(top, follower, "freq")
    top.run()
    assert [hz for _, hz in sent.values()] == pytest.approx([3000], abs=20)


def test_it_steers_a_translating_filter(rng):
    samples = (sweep(1000, 1.25e5, 0) + noise(rng, 1000, -20)).astype(np.complex64)
    top, source = gr.top_block(), source_of(samples, repeat=True)
    analyzer, follower = analyzer_of(samples, 1000, center_freq=4e8), sparsefft.follower()
    shifter = filter.freq_xlating_fir_filter_ccc(10, [1], 0, RATE)
    top.connect(source, blocks.throttle(8, RATE), analyzer, shifter, blocks.null_sink(8))
    top.msg_connect(analyzer, "spectrum", follower, "spectrum")
    top.msg_connect(follower, "freq", shifter, "freq")
    top.start()
    try:
        wait_until(lambda: abs(shifter.center_freq() - 1.25e5) < 50)
    finally:
        top.stop()
        top.wait()


def commands_to_a_receiver(signal_at, tells_analyzer=True, **options):
    """Closes the loop. The samples follow a command half a second after the analyzer."""
    messages, labelled, tuned, commands = [], 1e8, [1e8] * 9, []
    options = {"settle_seconds": 0.6} | options
    for index in range(50):
        seen = signal_at(index) - tuned.pop(0) + labelled
        messages.append(spectrum(index, [(seen, 0)], center_freq=labelled))
        commands = outputs_for(sparsefft.follower(**options), messages, "cmd")[0]
        tuned.append(commands[-1]["freq"])
        labelled = tuned[-1] if tells_analyzer else labelled
    return [command["freq"] for command in commands]


def test_a_retune_holds_the_signal_at_the_offset_and_does_not_chase_stale_samples():
    assert commands_to_a_receiver(lambda _: 1.001e8) == [1.001e8 - RATE / 4]
    assert commands_to_a_receiver(lambda _: 1.001e8, offset_hz=-1e4) == [1.001e8 + 1e4]
    assert len(commands_to_a_receiver(lambda _: 1.001e8, settle_seconds=0)) > 1

    moving = commands_to_a_receiver(lambda index: 1.001e8 + 20 * index, dead_band_hz=400)
    assert np.diff(moving) == pytest.approx(350, abs=50)


def test_an_analyzer_that_is_not_told_of_the_retune_is_named_and_not_chased(capfd):
    assert len(commands_to_a_receiver(lambda _: 1.001e8, tells_analyzer=False)) == 1
    assert "connect cmd to the analyzer's freq port" in "".join(capfd.readouterr())


def test_the_analyzer_takes_the_command():
    (command,) = outputs_for(sparsefft.follower(), [spectrum(0, [(1e5, 0)])], "cmd")[0]
    top, analyzer = gr.top_block(), sparsefft.analyzer_c(1024)
    top.connect(blocks.null_source(8), analyzer)
    top.start()
    try:
        analyzer._post(pmt.intern("freq"), pmt.to_pmt(command))
        wait_until(lambda: analyzer.center_freq() == 1e5 - RATE / 4)
    finally:
        top.stop()
        top.wait()
