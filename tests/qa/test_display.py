# SPDX-License-Identifier: GPL-3.0-or-later
"""The Qt display, drawn off screen."""

import inspect
import itertools
import os
import runpy
import sys
import threading

import numpy as np
import pmt
import pytest
import yaml
from gnuradio import blocks, gr, sparsefft
from gnuradio.sparsefft.qt import colours
from gnuradio.sparsefft.qt.table import COLUMNS
from gnuradio.sparsefft.qt.transmissions import MOST_KEPT
from PyQt5.QtCore import QPoint, QPointF, Qt
from PyQt5.QtGui import QWheelEvent
from PyQt5.QtTest import QTest
from PyQt5.QtWidgets import QApplication

from tests.support.commands import ROOT, run
from tests.support.flowgraph import Flowgraph, wait_until

CENTER, RATE = 2.4e9, 1e6
SPECTRUM = pmt.intern("spectrum")
EVENTS = pmt.intern("events")
HEADINGS = [column.heading for column in COLUMNS]


def f64(values):
    return pmt.init_f64vector(len(values), list(map(float, values)))


def f32(values):
    return pmt.init_f32vector(len(values), list(map(float, values)))


def message(lines=(), bands=(), chunk=0, size=65536, center=CENTER, **changes):
    """Lines are (offset, dBFS), and bands (low offset, high offset, dBFS)."""
    lines, bands = np.reshape(lines, (-1, 2)), np.reshape(bands, (-1, 3))
    fields = {
        "start": pmt.from_uint64(chunk * size),
        "fft_size": pmt.from_uint64(size),
        "estimated_sparsity": pmt.from_uint64(len(lines)),
        "sample_rate": RATE,
        "center_freq": center,
        "noise_db": -40.0,
        "min_snr_db": -20.0,
        "frequencies": f64(center + lines[:, 0]),
        "amplitudes": pmt.make_c32vector(len(lines), 0),
        "power_db": f32(lines[:, 1]),
        "snr_db": f32(lines[:, 1] + 40),
        "band_low": f64(center + bands[:, 0]),
        "band_high": f64(center + bands[:, 1]),
        "band_power_db": f32(bands[:, 2]),
        "floor_db": f32([-40] * 256),
    }
    return dictionary(fields | changes)


def event(number, kind, offset=0, start=0, duration=0.01, width=20e3, **changes):
    fields = {
        "id": pmt.from_uint64(number),
        "event": kind,
        "start": float(start),
        "duration": float(duration),
        "sample_start": pmt.from_uint64(round(start * RATE)),
        "sample_count": pmt.from_uint64(round(duration * RATE)),
        "frequency": CENTER + offset,
        "bandwidth": width,
        "low": CENTER + offset - width / 2,
        "high": CENTER + offset + width / 2,
        "center_freq": CENTER,
        "power_db": -30.0,
    }
    return dictionary(fields | changes)


def dictionary(fields):
    result = pmt.make_dict()
    for key, value in fields.items():
        value = value if isinstance(value, pmt.pmt_base) else pmt.to_pmt(value)
        result = pmt.dict_add(result, pmt.intern(key), value)
    return result


class Screen:
    """A display in a window, which updates only when it is told to."""

    def __init__(self, **options):
        self.block = sparsefft.display(update_seconds=60, **options)
        self.widget = self.block.widget()
        self.boxes = self.widget.waterfall.vb.boxes
        self.widget.resize(1000, 600)
        self.widget.show()
        self.settle()

    def settle(self):
        for _ in range(3):
            QApplication.processEvents()

    def show(self, *messages):
        for one in messages:
            self.block.msg_handlers[SPECTRUM](one)
        self.widget.refresh()
        self.settle()
        self.widget.grab()

    def tell(self, *events):
        """All but the first wait in the queue."""
        for one in events[1:]:
            self.block.insert_tail(EVENTS, one)
        if events:
            self.block.msg_handlers[EVENTS](events[0])
        self.show()

    def column(self, heading):
        model = self.widget.table.model()
        return [model.index(n, HEADINGS.index(heading)).data() for n in range(model.rowCount())]

    def point_at_table(self, is_on_it):
        self.widget.table.setAttribute(Qt.WA_UnderMouse, is_on_it)

    def box_point(self, x, y):
        return self.widget.canvas.mapFromScene(self.boxes.mapToScene(QPointF(x, y)))

    def stems(self):
        return self.widget.spectrum.tips.getData()[0] - CENTER

    def labels(self):
        return [label.text for _, label in self.widget.spectrum.labels.placed]

    def waterfall(self):
        return self.widget.waterfall.image.image

    def bright_offsets(self, row=0):
        """The middle of each run of columns above the floor, and a column's width."""
        shades, (low, high) = self.waterfall()[row], self.widget.view
        column_hz = (high - low) / len(shades)
        bright = np.flatnonzero(shades > np.median(shades) + 10)
        runs = np.split(bright, np.flatnonzero(np.diff(bright) > 1) + 1)
        middles = [low - CENTER + (r.mean() + 0.5) * column_hz for r in runs if len(r)]
        return middles, column_hz

    def point(self, offset):
        view = self.widget.spectrum.vb
        place = view.mapViewToScene(QPointF(CENTER + offset, np.mean(view.viewRange()[1])))
        return self.widget.canvas.mapFromScene(place)

    def click(self, offset, button=Qt.LeftButton):
        QTest.mouseClick(self.widget.canvas.viewport(), button, pos=self.point(offset))
        self.settle()

    def turn_wheel(self, offset, notches):
        viewport, point = self.widget.canvas.viewport(), self.point(offset)
        turn = (QPoint(), QPoint(0, 120 * notches), Qt.NoButton, Qt.NoModifier)
        event = QWheelEvent(point, viewport.mapToGlobal(point), *turn, Qt.NoScrollPhase, False)
        QApplication.sendEvent(viewport, event)
        self.settle()


@pytest.fixture(scope="session")
def screens():
    """Keeps every window to the end, so that no other thread's collector deletes one."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = QApplication.instance() or QApplication([])
    kept = []
    yield kept
    application.closeAllWindows()


@pytest.fixture
def make_screen(screens, monkeypatch):
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda *error: errors.append(error))

    def make(**options):
        screens.append(Screen(**options))
        return screens[-1]

    yield make
    assert not errors


def test_lines_bands_and_floor_are_drawn_in_real_hz(make_screen):
    screen = make_screen()
    screen.show(message([(125e3, -20), (-300e3, -45)], [(250e3, 350e3, -30)]))
    assert screen.widget.view == (CENTER - RATE / 2, CENTER + RATE / 2)
    assert list(screen.stems()) == [125e3, -300e3]
    assert screen.labels() == [
        "2400.12500 MHz\n-20.0 dBFS",
        "2399.70000 MHz\n-45.0 dBFS",
        "100 kHz wide\n-30.0 dBFS",
    ]
    band = screen.widget.spectrum.bands.path().boundingRect()
    assert (band.left() - CENTER, band.right() - CENTER) == (250e3, 350e3)
    middles, column_hz = screen.bright_offsets()
    assert middles == pytest.approx([-300e3, 125e3, 300e3], abs=column_hz)


@pytest.mark.parametrize("real", [False, True])
def test_the_floor_is_where_an_fft_would_show_it(make_screen, rng, real):
    size = 16384
    samples = 0.1 * np.exp(2j * np.pi * np.arange(size) / 8) + 0.01 * (
        rng.normal(size=size) + 1j * rng.normal(size=size)
    )
    samples = samples.real if real else samples
    analyzer = (sparsefft.analyzer_f if real else sparsefft.analyzer_c)(size, sample_rate=RATE)
    screen = make_screen(real_input=real)
    screen.show(Flowgraph(analyzer, samples).finished().messages.get_message(0))

    bins = np.abs(np.fft.fft(samples)) ** 2
    tone_over_noise_db = 10 * np.log10(bins[size // 8] / bins[size // 4 : size // 2].mean())
    tone_db = screen.widget.spectrum.tips.getData()[1][0]
    floor_db = screen.widget.spectrum.floor.getData()[1]
    assert tone_db - floor_db.mean() == pytest.approx(tone_over_noise_db, abs=1)
    assert screen.widget.view == (0 if real else -RATE / 2, RATE / 2)


def test_the_waterfall_is_sharp_at_the_largest_size(make_screen):
    size = sparsefft.MAX_FFT_SIZE
    offsets = [1000.0, 1000 + 2 * RATE / size]
    screen = make_screen()
    screen.show(message([(offset, -20) for offset in offsets], size=size))
    assert len(screen.bright_offsets()[0]) == 1
    screen.block.set_frequency_range((CENTER + 999.98, CENTER + 1000.03))
    screen.show()
    middles, column_hz = screen.bright_offsets()
    assert column_hz < RATE / size / 10
    assert middles == pytest.approx(offsets, abs=column_hz)
    assert len(set(screen.labels())) == 2


def test_the_view_follows_a_retune_and_the_past_stays_in_place(make_screen):
    screen = make_screen(history_seconds=2)
    screen.show(message([(300e3, -20)]))
    screen.show(message([(100e3, -20)], chunk=1, center=CENTER + 400e3))
    assert screen.widget.view == (CENTER - 100e3, CENTER + 900e3)
    middles, column_hz = screen.bright_offsets()
    assert middles == pytest.approx([500e3], abs=column_hz)
    assert screen.bright_offsets(row=12)[0] == pytest.approx([300e3], abs=column_hz)
    assert not screen.waterfall()[12, -100:].any()


def test_the_waterfall_runs_on_the_streams_time(make_screen):
    screen = make_screen(history_seconds=10)
    screen.show(message([(0, -20)], size=100_000))
    screen.show(message(chunk=50, size=100_000))
    bright = [row for row in range(len(screen.waterfall())) if screen.bright_offsets(row)[0]]
    assert np.mean(bright) / len(screen.waterfall()) == pytest.approx(0.505, abs=0.01)


def test_the_wheel_zooms_both_plots_and_a_right_click_resets(make_screen):
    screen = make_screen()
    screen.show(message([(125e3, -20)]))
    screen.turn_wheel(125e3, 5)
    screen.show(message([(125e3, -20)], chunk=1))
    low, high = screen.widget.view
    assert low < CENTER + 125e3 < high < low + RATE / 2
    for plot in screen.widget.spectrum, screen.widget.waterfall:
        assert plot.vb.viewRange()[0] == [low, high]
    screen.click(125e3, Qt.RightButton)
    assert screen.widget.view == (CENTER - RATE / 2, CENTER + RATE / 2)


def test_a_zoom_ends_when_the_receiver_leaves_it(make_screen):
    screen = make_screen()
    screen.show(message())
    screen.turn_wheel(0, 5)
    screen.show(message(chunk=1, center=1e8))
    assert screen.widget.view == (1e8 - RATE / 2, 1e8 + RATE / 2)


def test_labels_of_hundreds_of_lines_never_overlap(make_screen, rng):
    lines = np.column_stack([rng.uniform(-5e5, 5e5, 600), rng.uniform(-60, -20, 600)])
    screen = make_screen()
    screen.show(message([*lines, (0, -10)]))
    boxes = [box for box, _ in screen.widget.spectrum.labels.placed]
    assert len(boxes) >= 5
    assert not any(a.intersects(b) for a, b in itertools.combinations(boxes, 2))
    assert screen.labels()[0].endswith("-10.0 dBFS")


def test_a_burst_among_dropped_messages_still_shows(make_screen):
    screen = make_screen()
    steady = [message([(0, -20)], chunk=chunk, size=64) for chunk in range(300)]
    steady[100] = message([(0, -20), (200e3, -25)], chunk=100, size=64)
    screen.show(*steady)
    assert list(screen.stems()) == [0]
    assert CENTER + 200e3 in screen.widget.spectrum.passed_stems.getData()[0]
    middles, column_hz = screen.bright_offsets()
    assert middles == pytest.approx([0, 200e3], abs=column_hz)


def test_a_low_waterfall_loses_no_row(make_screen):
    screen = make_screen(history_seconds=25.6)
    screen.widget.resize(1000, 100)
    for chunk in range(12):
        screen.show(message([(chunk * 40e3, -20)], chunk=chunk, size=100_000))
    rows = len(screen.waterfall())
    assert rows <= screen.widget.waterfall.vb.height() < 200
    assert sum(len(screen.bright_offsets(row)[0]) for row in range(rows)) >= 12


def test_one_call_of_the_handler_empties_the_queue(make_screen):
    screen, ordinary = make_screen(), message()
    for _ in range(20_000):
        screen.block.insert_tail(SPECTRUM, ordinary)
    screen.block.insert_tail(SPECTRUM, message([(5e3, -20)]))
    screen.show(ordinary)
    assert screen.block.nmsgs(SPECTRUM) == 0
    assert list(screen.stems()) == [5e3]


def test_a_stream_ends_though_the_screen_never_updates(make_screen):
    screen = make_screen()
    analyzer = sparsefft.analyzer_c(256, sample_rate=RATE, center_freq=CENTER)
    graph = Flowgraph(analyzer, np.exp(2j * np.pi * np.arange(256_000) / 8), output=False)
    graph.msg_connect(analyzer, "spectrum", screen.block, "spectrum")
    graph.run()
    screen.show()
    assert screen.stems()[0] == pytest.approx(RATE / 8, abs=10)


@pytest.mark.parametrize("choice", ["frequency", "offset", "command"])
def test_a_click_sends_the_frequency(make_screen, choice):
    screen, sent, graph = make_screen(), blocks.message_debug(), gr.top_block()
    screen.block.set_click_sends(choice)
    graph.msg_connect(screen.block, "freq", sent, "store")
    graph.start()
    try:
        screen.show(message([(123_456.5, -20)]))
        screen.click(125e3)
        screen.click(-200e3)
        wait_until(lambda: sent.num_messages() == 2)
    finally:
        graph.stop()
        graph.wait()
    pairs = [sent.get_message(index) for index in range(2)]
    if choice == "command":
        assert all(map(pmt.is_dict, pairs))
        pairs = [pmt.nth(0, pmt.dict_items(command)) for command in pairs]
    assert [str(pmt.car(pair)) for pair in pairs] == ["freq", "freq"]
    base = 0 if choice == "offset" else CENTER
    near_the_line, in_the_open = (pmt.to_double(pmt.cdr(pair)) - base for pair in pairs)
    assert near_the_line == 123_456.5
    assert in_the_open == pytest.approx(-200e3, abs=2e3)


def test_setters_work_from_another_thread(make_screen):
    screen = make_screen()
    screen.show(message([(0, -20)]))

    def change():
        screen.block.set_title("<b>Mast</b> & feed")
        screen.block.set_frequency_range([CENTER - 10, CENTER + 30])
        screen.block.set_level_range_db((-90, 0))
        screen.block.set_history_seconds(7)
        screen.block.set_update_seconds(30)

    thread = threading.Thread(target=change)
    thread.start()
    thread.join()
    screen.show(message([(0, -20)], chunk=1))
    assert screen.widget.title.text() == "<b>Mast</b> & feed"
    assert screen.widget.title.textFormat() == Qt.PlainText
    assert screen.widget.spectrum.vb.viewRange() == [[CENTER - 10, CENTER + 30], [-90, 0]]
    assert screen.widget.waterfall.vb.viewRange()[1] == [0, 7]


def test_malformed_messages_are_warnings(make_screen):
    malformed = [
        pmt.PMT_NIL,
        pmt.intern("hello"),
        pmt.cons(pmt.intern("freq"), pmt.from_double(1)),
        pmt.cons(pmt.make_dict(), f32([1])),
        message(sample_rate=0.0),
        message(sample_rate=float("nan")),
        message(center_freq="here"),
        message(fft_size=0),
        message(noise_db="loud"),
        message(floor_db=f32([])),
        message(floor_db=3.0),
        message(start=pmt.make_u64vector(2, 0)),
        message(frequencies=f64([1])),
        message([(float("inf"), -20)]),
        message([(0, float("nan"))]),
        message(bands=[(2, 1, -20)]),
        message(measured_mean_db=f32([-100])),
        message(**measured([-100, -100], [-90])),
        message(**measured([-100]) | {"measured_step": 0.0}),
    ]
    screen, warnings = make_screen(), []
    screen.block.logger = type("Logger", (), {"warn": staticmethod(warnings.append)})
    for chunk, bad in enumerate(malformed):
        screen.show(message([(chunk, -20)], chunk=chunk))
        screen.show(bad, bad)
        assert len(warnings) == chunk + 1
        assert list(screen.stems()) == [chunk]
    screen.show(malformed[0])
    assert len(warnings) == len(malformed)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("level", [float("nan"), -400.0, float("inf")])
def test_silence_and_broken_samples_are_drawn(make_screen, level):
    screen = make_screen()
    screen.show(message(noise_db=level, floor_db=f32([level] * 256)))
    screen.show(message([(0, -20)], chunk=1))
    assert list(screen.stems()) == [0]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("title", 3),
        ("real_input", "yes"),
        ("click_sends", "hz"),
        ("frequency_range", (2, 1)),
        ("frequency_range", 5),
        ("level_range_db", (0, float("nan"))),
        ("history_seconds", 0),
        ("update_seconds", "fast"),
    ],
)
def test_a_bad_argument_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        sparsefft.display(**{name: value})


def test_a_refused_setter_changes_nothing(make_screen):
    block = make_screen().block
    with pytest.raises(ValueError, match="history_seconds"):
        block.set_history_seconds(-1)
    assert block.settings().history_seconds == 20


def test_without_an_application_it_says_so():
    code = "from gnuradio import sparsefft; sparsefft.display()"
    assert "needs a QApplication" in run(sys.executable, "-c", code, status=1).stderr


def test_the_grc_defaults_are_the_blocks():
    block = yaml.safe_load((ROOT / "grc/sparsefft_display.block.yml").read_text())
    defaults = {p["id"]: p["default"] for p in block["parameters"] if p["id"] != "gui_hint"}
    parameters = inspect.signature(sparsefft.display).parameters
    assert defaults == {n: str(p.default).removesuffix(".0") for n, p in parameters.items()}


def measured(mean_db, max_db=None, center=CENTER):
    """The keys for channels that cover the span."""
    keys = {"measured_mean_db": f32(mean_db), "measured_low": center - RATE / 2}
    keys["measured_step"] = RATE / len(mean_db)
    return keys if max_db is None else keys | {"measured_max_db": f32(max_db)}


def peak_of(curve):
    frequencies, levels_db = curve.getData()
    return frequencies[np.nanargmax(levels_db)] - CENTER, np.nanmax(levels_db)


@pytest.mark.parametrize("channels", [100, 16000])
def test_a_density_is_drawn_on_the_floors_scale_and_loses_no_peak(make_screen, channels):
    density_db = np.full(channels, -40 - 10 * np.log10(RATE))
    density_db[channels * 7 // 10] += 30
    screen = make_screen()
    screen.show(message(**measured(density_db, density_db + 6)))
    plot = screen.widget.spectrum
    floor_db = plot.floor.getData()[1][0]
    assert np.nanmedian(plot.mean.getData()[1]) == pytest.approx(floor_db, abs=0.01)
    middles, column_hz = screen.bright_offsets()
    assert middles == pytest.approx([200e3], abs=column_hz)
    for curve, rise_db in (plot.mean, 30), (plot.maximum, 36):
        offset, level_db = peak_of(curve)
        assert offset == pytest.approx(200e3, abs=column_hz)
        assert level_db == pytest.approx(floor_db + rise_db, abs=0.01)


def test_the_maximum_is_held_as_long_as_the_waterfall_shows_it(make_screen):
    quiet, loud = np.full(100, -100.0), np.full(100, -100.0)
    loud[20] = -50
    screen = make_screen(history_seconds=2)
    plot = screen.widget.spectrum
    screen.show(message(size=100_000, **measured(quiet, loud)))
    screen.show(message(chunk=15, size=100_000, **measured(quiet, quiet)))
    assert peak_of(plot.maximum)[1] == -40 < plot.vb.viewRange()[1][1]
    screen.show(message(chunk=21, size=100_000, **measured(quiet, quiet)))
    assert peak_of(plot.maximum)[1] == -90


def test_only_what_was_measured_at_this_tuning_is_drawn(make_screen):
    screen = make_screen()
    plot = screen.widget.spectrum
    for news, has_mean in (
        (message(), False),
        (message(chunk=1, **measured([-100] * 8)), True),
        (message(chunk=2), True),
        (message(chunk=3, center=CENTER + 1e5), False),
    ):
        screen.show(news)
        assert plot.mean.isVisible() == has_mean == ("mean" in screen.widget.legend.text())
        assert not plot.maximum.isVisible()


def test_a_squelched_chunk_leaves_the_scale_alone(make_screen):
    screen = make_screen()
    screen.show(message([(0, -20)]))
    before = screen.widget.spectrum.vb.viewRange()
    screen.show(message(chunk=1, floor_db=f32([-400] * 256)))
    assert screen.widget.spectrum.vb.viewRange() == before


def test_a_box_lies_around_its_signal_through_a_change_of_rate(make_screen):
    screen = make_screen(history_seconds=4)
    screen.show(message(chunk=70, size=100_000))
    screen.show(message(bands=[(100e3, 140e3, -20)], chunk=71, size=100_000))
    screen.show(message(chunk=91, size=100_000, sample_rate=2 * RATE))
    screen.tell(event(1, "ended", 120e3, 7.1, 0.1, width=40e3))
    shades, view = screen.waterfall(), screen.widget.waterfall.vb
    rows, columns = np.nonzero(shades > 200)
    row_pixels = view.height() / len(shades)
    bright = (
        columns.min(),
        rows.min() * row_pixels,
        columns.max(),
        (rows.max() + 1) * row_pixels,
    )
    assert screen.boxes.edges[0] - [-2, -2, 2, 2] == pytest.approx(bright, abs=2)
    assert screen.boxes.edges[0, 1] / view.height() == pytest.approx(1 / 4, abs=0.02)


def test_a_transmission_appears_and_then_ends_or_is_withdrawn(make_screen):
    screen = make_screen(history_seconds=4)
    screen.show(message(chunk=29, size=100_000))
    assert screen.widget.table.isHidden()
    screen.tell(event(1, "appeared", 1e5, 1.0), event(2, "appeared", -1e5, 1.5))
    assert screen.column("Duration") == ["on air", "on air"]
    assert all(screen.boxes.edges[:, 1] <= 0)
    screen.tell(event(2, "withdrawn"), event(1, "ended", 123_456, 1.0, 0.25, snr_db=17.0))
    assert [screen.column(column.heading) for column in COLUMNS] == [
        [text]
        for text in (
            *("1", "1.000 s", "250.00 ms", "2400.123456 MHz", "20.0 kHz"),
            *("-30.0 dBFS", "17.0 dB", "", ""),
        )
    ]
    assert list(screen.boxes.rows["id"]) == [1]
    assert screen.boxes.edges[0, 1] > 0
    screen.show(message(chunk=80, size=100_000))
    assert not len(screen.boxes.rows)
    assert screen.column("ID") == ["1"]


@pytest.mark.parametrize(
    ("artefact", "colour"), [("", colours.SIGNAL), ("image", colours.ARTEFACT)]
)
def test_an_artefact_looks_different(make_screen, artefact, colour):
    screen = make_screen(history_seconds=4)
    screen.show(message(chunk=29, size=100_000))
    screen.tell(event(7, "ended", 0, 1.0, 1.0, artefact=artefact))
    left, top, _, bottom = screen.boxes.edges[0]
    corner = screen.box_point(left, top)
    shot = screen.widget.canvas.viewport().grab().toImage()
    painted = {
        shot.pixelColor(corner + QPoint(x, y)).name()
        for x in (-1, 0, 1)
        for y in range(bottom - top)
    }
    assert painted & {colours.SIGNAL, colours.ARTEFACT} == {colour}
    assert [text for _, text, _ in screen.boxes.names] == [artefact or "7"]
    assert screen.column("Artefact") == [artefact]


def test_a_heading_sorts_by_value_and_new_rows_keep_to_it(make_screen):
    screen = make_screen()
    screen.tell(
        *(event(n, "ended", 0, n, snr_db=snr) for n, snr in enumerate([10, np.nan, 9.0]))
    )
    assert screen.column("ID") == ["2", "1", "0"]
    header = screen.widget.table.horizontalHeader()
    place = QPoint(header.sectionViewportPosition(HEADINGS.index("SNR")) + 20, 5)
    QTest.mouseClick(header.viewport(), Qt.LeftButton, pos=place)
    assert screen.column("SNR") == ["9.0 dB", "10.0 dB", ""]
    QTest.mouseClick(header.viewport(), Qt.LeftButton, pos=place)
    screen.point_at_table(False)
    screen.tell(event(3, "ended", 0, 3, snr_db=9.5))
    assert screen.column("SNR") == ["10.0 dB", "9.5 dB", "9.0 dB", ""]


def test_the_table_holds_still_under_the_pointer(make_screen):
    screen = make_screen()
    screen.tell(event(1, "ended", 0, 1))
    screen.point_at_table(True)
    screen.tell(event(2, "ended", 0, 2))
    assert screen.column("ID") == ["1"]
    screen.point_at_table(False)
    screen.tell()
    assert screen.column("ID") == ["2", "1"]


def test_a_row_a_box_and_the_keys_tune(make_screen):
    screen, sent = make_screen(history_seconds=4, click_sends="offset"), []
    screen.block.message_port_pub = lambda _, pair: sent.append(pmt.to_double(pmt.cdr(pair)))
    table = screen.widget.table
    screen.show(message(chunk=29, size=100_000, center=CENTER + 1000))
    screen.tell(event(1, "ended", 1e5, 0.5, 2, width=3e5), event(2, "ended", 150e3, 1))
    cell = table.visualRect(table.model().index(1, 3)).center()
    QTest.mouseClick(table.viewport(), Qt.LeftButton, pos=cell)
    assert (sent, table.selected_id) == ([99e3], 1)
    small = screen.box_point(*screen.boxes.edges[1, :2] + 2)
    QTest.mouseClick(screen.widget.canvas.viewport(), Qt.LeftButton, pos=small)
    assert (sent[1:], table.selected_id) == ([149e3], 2)
    screen.point_at_table(False)
    screen.tell(event(3, "ended", -2e5, 2))
    QTest.keyClick(table, Qt.Key_Up)
    QTest.keyClick(table, Qt.Key_Return)
    assert (sent[2:], table.selected_id) == ([-201e3], 3)


def test_packets_fill_a_bounded_list_and_displace_no_carrier(make_screen):
    screen = make_screen()
    screen.show(message(chunk=99))
    packet, key = event(0, "ended", 0, 1), pmt.intern("id")
    packets = [pmt.dict_add(packet, key, pmt.from_uint64(n + 1)) for n in range(MOST_KEPT + 50)]
    screen.tell(event(0, "appeared"), *packets)
    assert sorted(screen.boxes.rows["id"]) == [0, *range(51, MOST_KEPT + 51)]
    assert screen.widget.table.model().rowCount() == MOST_KEPT + 1
    assert "4,097 of 4,147" in screen.widget.tally.text()


def test_a_flood_of_events_is_reported_and_leaves_nothing_on_air(make_screen):
    screen, warnings = make_screen(), []
    screen.block.logger = type("Logger", (), {"warn": staticmethod(warnings.append)})
    screen.tell(event(1, "appeared"))
    screen.tell(event(1, "ended"), *[event(2, "withdrawn")] * 2 * MOST_KEPT, event(3, "ended"))
    assert screen.block.nmsgs(EVENTS) == 0
    assert screen.column("ID") == ["3"]
    assert warnings == ["ignoring events that came too fast: 2"]


def test_a_stream_that_starts_again_empties_the_list(make_screen):
    screen = make_screen()
    screen.show(message(chunk=50))
    screen.tell(event(1, "ended"), event(2, "appeared"))
    screen.block.msg_handlers[EVENTS](event(0, "ended"))
    screen.show(message())
    assert screen.column("ID") == ["0"]


def test_malformed_events_are_warnings(make_screen):
    malformed = [
        pmt.PMT_NIL,
        pmt.intern("hello"),
        message(),
        event(1, "vanished"),
        event(1, "ended", low=float("nan")),
        event(1, "ended", sample_start=-1),
        event(1, "ended", power_db="loud"),
        event(1, "ended", artefact=3),
    ]
    screen, warnings = make_screen(), []
    screen.block.logger = type("Logger", (), {"warn": staticmethod(warnings.append)})
    for count, bad in enumerate(malformed, 1):
        screen.tell(event(count, "ended"))
        screen.tell(bad, bad)
        assert len(warnings) == len(screen.column("ID")) == count


def test_the_example_lists_its_senders_and_tunes_on_a_click(screens, tmp_path):
    run("grcc", "--output", tmp_path, ROOT / "examples/watch_transmissions.grc")
    graph = runpy.run_path(str(tmp_path / "watch_transmissions.py"))["watch_transmissions"]()
    screens.append(graph)
    widget = graph.display.widget()
    model = widget.table.model()

    def rows_at(offset):
        widget.refresh()
        rows = map(model.row, range(model.rowCount()))
        return [row for row in rows if abs(row["frequency"] - 433.92e6 - offset) < 5e3]

    def packets_at(offset):
        return [row for row in rows_at(offset) if not row["is_on_air"]]

    graph.start()
    try:
        wait_until(lambda: packets_at(200e3) and packets_at(-120e3) and rows_at(0))
        assert packets_at(200e3)[0]["duration"] == pytest.approx(0.02, rel=0.1)
        assert [row["is_on_air"] for row in rows_at(-350e3)] == [True]
        assert rows_at(0)[0]["artefact"] == "dc"
        widget.table.chosen.emit(packets_at(-120e3)[0])
        wait_until(lambda: abs(graph.channel.center_freq() + 120e3) < 5e3)
    finally:
        graph.stop()
        graph.wait()


def test_a_trackers_events_are_listed(make_screen):
    screen = make_screen()
    analyzer = sparsefft.analyzer_c(4096, sample_rate=RATE, center_freq=CENTER)
    graph = Flowgraph(analyzer, 0.1 * np.exp(2j * np.pi * np.arange(40_960) / 8), output=False)
    tracker, events = sparsefft.tracker(), blocks.message_debug()
    graph.msg_connect(analyzer, "spectrum", tracker, "spectrum")
    graph.msg_connect(tracker, "events", events, "store")
    graph.run()
    screen.tell(*map(events.get_message, range(events.num_messages())))
    assert screen.column("Frequency") == ["2400.125000 MHz"]
    assert screen.column("Duration") == ["40.96 ms"]


@pytest.mark.parametrize("real", [False, True])
def test_a_detectors_measured_noise_lies_on_the_floor(make_screen, rng, real):
    samples = 0.01 * rng.normal(size=(200_000, 2)).view(complex).ravel()
    detector = (sparsefft.detector_f if real else sparsefft.detector_c)(sample_rate=RATE / 4)
    sent = Flowgraph(detector, samples.real if real else samples).finished().messages
    screen = make_screen(real_input=real)
    screen.show(*map(sent.get_message, range(sent.num_messages())))
    plot = screen.widget.spectrum
    floor_db, mean_db, max_db = (
        np.nanmedian(curve.getData()[1]) for curve in (plot.floor, plot.mean, plot.maximum)
    )
    assert mean_db == pytest.approx(floor_db, abs=1)
    assert max_db > mean_db + 3
