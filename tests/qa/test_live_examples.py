# SPDX-License-Identifier: GPL-3.0-or-later
"""The live examples, compiled by grcc and run off screen, with a stand-in for the radio."""

import contextlib
import csv
import os
import runpy
import subprocess
import sys

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, soapy, sparsefft
from PyQt5.QtWidgets import QApplication

from tests.support.commands import ROOT, run
from tests.support.flowgraph import time_tag, wait_until

NAMES = [
    "first_look",
    "soapy_receiver",
    "doppler_follower",
    "doppler_afc",
    "remove_interference",
    "zeromq_sender",
    "zeromq_analyzer",
]
# The stand-in's tone, as a part of the sample rate.
TONE = 1 / 8
RADIO_SECONDS = 1_700_000_000


class Radio(gr.hier_block2):
    """Takes a Soapy source's place: a tone in noise, with a time tag now and then."""

    def __init__(self, *_):
        super().__init__("radio", gr.io_signature(0, 0, 0), gr.io_signature(1, 1, 8))
        count, rng = 1 << 20, np.random.default_rng(1)
        noise = rng.normal(0, 0.01, 2 * count).view(complex)
        samples = noise + 0.1 * np.exp(2j * np.pi * TONE * np.arange(count))
        source = blocks.vector_source_c(samples, True, 1, [time_tag(0, RADIO_SECONDS, 0.0)])
        self.commands = blocks.message_debug()
        self.connect(source, blocks.throttle(8, 2.4e6), self)
        self.message_port_register_hier_in("cmd")
        self.msg_connect(self, "cmd", self.commands, "store")

    def _accept(self, *_):
        pass

    set_sample_rate = set_frequency = set_frequency_correction = _accept
    set_gain = set_gain_mode = _accept


class Recorder:
    def __init__(self, graph, analyzer):
        self.messages = blocks.message_debug()
        graph.msg_connect(analyzer, "spectrum", self.messages, "store")

    def spectra(self, count):
        wait_until(lambda: self.messages.num_messages() >= count)
        return [self.spectrum(index) for index in range(count)]

    def spectrum(self, index):
        return sparsefft.spectrum_from_message(self.messages.get_message(index))

    def newest(self):
        wait_until(self.messages.num_messages)
        return self.spectrum(self.messages.num_messages() - 1)


@contextlib.contextmanager
def running(graph):
    graph.start()
    try:
        yield
    finally:
        graph.stop()
        graph.wait()


def stems(display):
    """The frequencies on a display, once it shows any."""
    widget = display.widget()

    def drawn():
        widget.refresh()
        return widget.spectrum.tips.getData()[0]

    wait_until(lambda: len(drawn()))
    return list(widget.spectrum.tips.getData()[0])


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    run("grcc", "--output", folder, *(ROOT / f"examples/{name}.grc" for name in NAMES))
    return folder


@pytest.fixture(scope="session")
def windows():
    """Keeps every window to the end, so that no other thread's collector deletes one."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    return [QApplication.instance() or QApplication([])]


@pytest.fixture
def load(compiled, windows, monkeypatch, tmp_path):
    monkeypatch.setattr(soapy, "source", Radio)
    monkeypatch.chdir(tmp_path)

    def make(name, **parameters):
        windows.append(runpy.run_path(str(compiled / f"{name}.py"))[name](**parameters))
        windows[-1].show()
        return windows[-1]

    return make


def test_the_first_look_shows_its_tones_and_its_band(load):
    graph = load("first_look")
    recorder = Recorder(graph, graph.analyzer)
    with running(graph):
        steady, wandering, *_ = stems(graph.display)
        spectrum = recorder.spectra(5)[-1]
        graph.set_tone_hz(-20e3)
        wait_until(lambda: stems(graph.display)[0] == pytest.approx(433.9e6, abs=5))
    assert steady == pytest.approx(434.045e6, abs=5)
    assert wandering == pytest.approx(433.77e6, abs=41e3)
    edges = [*spectrum.band_low, *spectrum.band_high]
    assert edges == pytest.approx([434.17e6, 434.25e6], abs=10e3)


def test_the_receiver_logs_its_signal_and_retunes_on_a_click(load, tmp_path):
    graph = load("soapy_receiver")
    tone_hz = 433.92e6 + TONE * 2.4e6
    recorder = Recorder(graph, graph.detector)

    def logged():
        (log,) = tmp_path.glob("signals_*.csv")
        return list(csv.DictReader(log.read_text().splitlines()))

    with running(graph):
        assert stems(graph.display)[0] == pytest.approx(tone_hz, abs=5)
        wait_until(logged)
        graph.display.widget().spectrum.vb.clicked.emit(433.5e6)
        wait_until(lambda: recorder.newest().center_freq == 433.5e6)
        wait_until(graph.receiver.commands.num_messages)
    assert pmt.to_python(graph.receiver.commands.get_message(0)) == {"freq": 433.5e6}
    assert float(logged()[0]["frequency"]) == pytest.approx(tone_hz, abs=5)


def test_the_follower_keeps_the_carrier_in_the_channel(load):
    graph = load("doppler_follower")
    graph.throttle.set_sample_rate(10 * graph.samp_rate)
    channel = Recorder(graph, graph.channel_analyzer)

    def is_held_at_the_far_end():
        """The pass runs from 50 kHz, where the filter starts, to 30 kHz."""
        offsets = channel.newest().frequencies
        return 29e3 < graph.channel.center_freq() < 32e3 and any(abs(offsets[:1]) < 200)

    with running(graph):
        wait_until(is_held_at_the_far_end)
        assert stems(graph.wide_display)[0] == pytest.approx(436.94e6, abs=10)
        assert stems(graph.channel_display)


def test_the_afc_holds_the_beacon_at_zero(load):
    graph = load("doppler_afc")
    graph.throttle.set_sample_rate(10 * graph.samp_rate)
    before, after = Recorder(graph, graph.analyzer), Recorder(graph, graph.check)
    with running(graph):
        received, held = (
            [spectrum.detections["frequency"][0] for spectrum in recorder.spectra(40)]
            for recorder in (before, after)
        )
        assert stems(graph.held)
    assert np.ptp(received) > 1e3
    assert np.abs(held).max() < 2


def test_the_interference_goes_and_the_signal_stays(load):
    graph = load("remove_interference")
    before, after = Recorder(graph, graph.analyzer), Recorder(graph, graph.check)
    with running(graph):
        pairs = list(zip(before.spectra(6), after.spectra(6), strict=True))
        assert stems(graph.before)[0] == pytest.approx(914.9627e6, abs=2)
        wait_until(lambda: graph.after.widget().refresh() or graph.after.widget().view[0])
    for dirty, clean in pairs:
        assert dirty.detections["power_db"][:2] == pytest.approx([-10, -20], abs=0.1)
        assert dirty.detections["drift"][0] == pytest.approx(2 * np.pi * 0.02 * 100e3, rel=0.05)
        assert all(clean.power_db < -60)
        assert max(clean.band_power_db) == pytest.approx(-40, abs=1)


def test_an_analyzer_that_joins_late_gets_the_senders_tags(load, compiled):
    command = [sys.executable, "-B", "-m", "tests.qa.test_live_examples", compiled]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=ROOT, **pipes) as sender:
        try:
            address = next(line for line in sender.stdout if line.startswith("tcp://"))
            graph = load("zeromq_analyzer", address=address.strip())
            recorder = Recorder(graph, graph.analyzer)
            with running(graph):
                spectra = recorder.spectra(3)
                wait_until(lambda: recorder.newest().rx_time)
                assert stems(graph.display)[0] == pytest.approx(145e6 + TONE * 2e6, abs=2)
        finally:
            sender.kill()
    assert {(s.center_freq, s.sample_rate) for s in spectra} == {(145e6, 2e6)}
    assert recorder.newest().rx_time[0] == RADIO_SECONDS


def send(compiled):
    """The second process. Prints its address once its first tags are gone."""
    soapy.source = Radio
    make = runpy.run_path(f"{compiled}/zeromq_sender.py")["zeromq_sender"]
    graph = make(address="tcp://127.0.0.1:*", center_freq=145e6, samp_rate=2e6)
    with running(graph):
        wait_until(lambda: graph.publisher.nitems_read(0) > 100_000)
        print(graph.publisher.last_endpoint(), flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    send(sys.argv[1])
