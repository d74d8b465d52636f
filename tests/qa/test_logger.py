# SPDX-License-Identifier: GPL-3.0-or-later
import csv
import json
import subprocess
import sys
import time
from datetime import datetime

import pmt
import pytest
from gnuradio import blocks, gr, sparsefft

from benchmarks.scenes import noise, tones
from tests.support.commands import ROOT, run
from tests.support.flowgraph import make_tag, time_tag, wait_until
from tests.support.messages import RATE, SIZE, analyzer_of, outputs_for, source_of, spectrum

ENDINGS = [".csv", ".jsonl", ".sigmf-meta"]
NOON = 1_706_702_400

# Logs for ever, under a limit on the file's size if one is given.
ENDLESS = """
import resource, signal, sys
from gnuradio import blocks, gr, sparsefft
from tests.support.flowgraph import wait_until
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]), -1))
top, analyzer, logger = gr.top_block(), sparsefft.analyzer_c(256), sparsefft.logger(sys.argv[1])
top.connect(blocks.vector_source_c([1, 1j, -1, -1j], True), blocks.throttle(8, 1e5), analyzer)
top.msg_connect(analyzer, "spectrum", logger, "spectrum")
top.start()
wait_until(logger.error)
top.stop()
top.wait()
"""


def rows_of(path):
    text = path.read_text()
    if path.suffix == ".csv":
        assert text.endswith("\n")
        return list(csv.DictReader(text.splitlines(), strict=True))
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in text.splitlines()]
    return json.loads(text)["annotations"]


def log_tracks(path, samples, tags):
    top, analyzer = gr.top_block(), analyzer_of(samples, 4096)
    tracker, logger = sparsefft.tracker(hold_seconds=0), sparsefft.logger(path)
    top.connect(source_of(samples, tags), analyzer)
    top.msg_connect(analyzer, "spectrum", tracker, "spectrum")
    top.msg_connect(tracker, "events", logger, "events")
    top.run()
    assert logger.error() == ""


@pytest.fixture
def carrier_and_burst(rng):
    samples = tones(40 * 4096, 0.1, 0.1) + noise(rng, 40 * 4096, -40)
    samples[10 * 4096 : 15 * 4096] += tones(5 * 4096, -0.2, 0.5)
    return samples


@pytest.mark.parametrize("ending", [".CSV", ".jsonl"])
def test_lines_and_bands_have_real_frequency_and_the_sources_time(tmp_path, ending):
    rx_time = pmt.make_tuple(pmt.from_uint64(NOON), pmt.from_double(0.25))
    message = spectrum(2, [(433.92e6, -20)], [(434e6, 434.1e6, -30)], rx_time=rx_time)
    path = tmp_path / f'a "log", %Y{ending}'
    outputs_for(sparsefft.logger(path), [message])
    line, band = rows_of(path.rename(path.with_suffix(ending.lower())))
    assert (line["time"], line["kind"], band["kind"]) == (
        "2024-01-31T12:00:00.250000Z",
        "line",
        "band",
    )
    keys = ("frequency", "power_db", "snr_db", "start", "sample_start")
    assert [float(line[key]) for key in keys] == [433.92e6, -20, 40, 2 * SIZE / RATE, 2 * SIZE]
    assert [float(band[key]) for key in ("low", "high", "bandwidth")] == [434e6, 434.1e6, 1e5]


def test_a_clock_that_is_not_utc_gives_way_to_the_hosts(tmp_path):
    uptime = pmt.make_tuple(pmt.from_uint64(3600), pmt.from_double(0))
    before = time.time()
    messages = [spectrum(0, [(0, 0)], rx_time=uptime), spectrum(1, [(0, 0)])]
    outputs_for(sparsefft.logger(tmp_path / "log", "jsonl"), messages)
    for line in (tmp_path / "log").read_text().splitlines():
        logged = datetime.strptime(json.loads(line)["time"], "%Y-%m-%dT%H:%M:%S.%f%z")
        assert before - 1 < logged.timestamp() < time.time()


@pytest.mark.parametrize("kind", ["line", "band"])
def test_either_kind_can_be_left_out(tmp_path, kind):
    logger = sparsefft.logger(tmp_path / "log.csv", lines=kind == "line", bands=kind == "band")
    outputs_for(logger, [spectrum(0, [(0, 0)], [(1, 2, 0)])])
    assert [row["kind"] for row in rows_of(tmp_path / "log.csv")] == [kind]


def test_tracks_are_logged_as_they_appear_and_end(tmp_path, carrier_and_burst):
    log_tracks(tmp_path / "log.jsonl", carrier_and_burst, [])
    rows = rows_of(tmp_path / "log.jsonl")
    assert [(row["id"], row["event"]) for row in rows] == [
        (0, "appeared"),
        (1, "appeared"),
        (1, "ended"),
        (0, "ended"),
    ]
    assert (rows[2]["frequency"], rows[2]["duration"]) == pytest.approx(
        (-2e5, 5 * 4096 / RATE), rel=1e-4
    )


def test_a_track_that_is_open_when_the_user_stops_the_flowgraph_gets_its_end(tmp_path):
    samples, path = tones(1000, 0.1, 1), tmp_path / "log.csv"
    top, analyzer, tracker = gr.top_block(), analyzer_of(samples, 1000), sparsefft.tracker()
    top.connect(source_of(samples, repeat=True), blocks.throttle(8, 1e5), analyzer)
    top.msg_connect(analyzer, "spectrum", tracker, "spectrum")
    top.msg_connect(tracker, "events", sparsefft.logger(path), "events")
    top.start()
    wait_until(lambda: "appeared" in path.read_text())
    top.stop()
    top.wait()
    assert [row["event"] for row in rows_of(path)] == ["appeared", "ended"]


def test_sigmf_has_sorted_annotations_and_a_capture_for_each_tuning(
    tmp_path, carrier_and_burst
):
    tags = [
        time_tag(0, NOON, 0),
        make_tag(0, "rx_freq", 1e8),
        make_tag(30 * 4096, "rx_freq", 2e8),
    ]
    log_tracks(tmp_path / "log.sigmf-meta", carrier_and_burst, tags)
    meta = json.loads((tmp_path / "log.sigmf-meta").read_text())
    assert (meta["global"]["core:datatype"], meta["global"]["core:sample_rate"]) == (
        "cf32_le",
        RATE,
    )
    assert [tuple(capture.values()) for capture in meta["captures"]] == [
        (0, 1e8, "2024-01-31T12:00:00.000000Z"),
        (30 * 4096, 2e8, "2024-01-31T12:00:00.122880Z"),
    ]
    notes = meta["annotations"]
    spans = [
        (note["core:sample_start"] / 4096, note["core:sample_count"] / 4096) for note in notes
    ]
    assert spans == [(0, 30), (10, 5), (30, 10)]
    assert notes[1]["core:freq_lower_edge"] < 1e8 - 2e5 < notes[1]["core:freq_upper_edge"]
    assert notes[1]["core:label"] == "track 1"
    assert [path.name for path in tmp_path.iterdir()] == ["log.sigmf-meta"]


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_file_is_overwritten_only_when_told(tmp_path, ending):
    path = tmp_path / f"log{ending}"
    path.write_text("precious")
    with pytest.raises(ValueError, match="overwrite"):
        sparsefft.logger(path)
    assert path.read_text() == "precious"

    logger = sparsefft.logger(path, overwrite=True)
    with pytest.raises(ValueError, match="another logger"):
        sparsefft.logger(path)
    outputs_for(logger, [])
    assert rows_of(path) == []


def test_a_file_that_cannot_be_written_is_refused_by_its_cause(tmp_path):
    with pytest.raises(RuntimeError, match="No such file or directory"):
        sparsefft.logger(tmp_path / "missing/log.csv")
    with pytest.raises(ValueError, match="must end in"):
        sparsefft.logger(tmp_path / "log.txt")
    with pytest.raises(ValueError, match="datatype"):
        sparsefft.logger(tmp_path / "log.sigmf-meta", datatype="complex")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_killed_process_leaves_a_readable_file(tmp_path, ending):
    path = tmp_path / f"log{ending}"
    with subprocess.Popen(
        [sys.executable, "-B", "-c", ENDLESS, path, "-1"], cwd=ROOT
    ) as process:
        try:
            wait_until(lambda: path.exists() and path.stat().st_size > 20_000)
        finally:
            process.kill()
    assert len(rows_of(path)) > 50


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_full_disk_is_an_error_and_leaves_whole_records(tmp_path, ending):
    path = tmp_path / f"log{ending}"
    done = run(sys.executable, "-B", "-c", ENDLESS, path, 50_000, cwd=ROOT)
    assert f":error: cannot write {path}: File too large" in done.stdout + done.stderr
    assert all(None not in row.values() or ending == ".jsonl" for row in rows_of(path))
    assert list(tmp_path.iterdir()) == [path]


def test_a_log_goes_on_until_the_last_analyzer_has_ended(tmp_path):
    top, logger = gr.top_block(), sparsefft.logger(tmp_path / "two.csv", bands=False)
    chains = [
        (source_of(samples), blocks.throttle(8, 1e6), analyzer_of(samples, 4096))
        for samples in (tones(chunks * 4096, 0.1234, [0.1]) for chunks in (2, 100))
    ]
    for chain in chains:
        top.connect(*chain)
        top.msg_connect(chain[-1], "spectrum", logger, "spectrum")
    top.run()
    assert len(rows_of(tmp_path / "two.csv")) == 102


def test_sigmf_has_a_capture_for_a_retune_or_a_gap_without_any_signal(tmp_path):
    def chunk(index, center, gap):
        whole, fraction = divmod(index * SIZE / RATE + gap, 1)
        stamp = pmt.make_tuple(pmt.from_uint64(NOON + int(whole)), pmt.from_double(fraction))
        return spectrum(index, center_freq=center, rx_time=stamp)

    path = tmp_path / "quiet.sigmf-meta"
    tunings = [(1e8, 0), (1e8, 0), (2e8, 0), (2e8, 100), (2e8, 100)]
    outputs_for(sparsefft.logger(path), [chunk(i, *tuning) for i, tuning in enumerate(tunings)])
    captures = json.loads(path.read_text())["captures"]
    assert [capture["core:sample_start"] for capture in captures] == [0, 2 * SIZE, 3 * SIZE]
    assert captures[2]["core:datetime"].startswith("2024-01-31T12:01:40.1966")


def event(track_id, kind, **changes):
    """As a release without `snr_db` and `artefact` sent it."""
    numbers = (
        "start duration frequency drift bandwidth power_db low high utc_seconds center_freq"
    )
    fields = dict.fromkeys(numbers.split(), 0.0) | {"sample_rate": RATE}
    counts = {"id": track_id, "event": kind, "sample_start": 10 * track_id, "sample_count": 5}
    return pmt.to_pmt(fields | counts | changes)


@pytest.mark.parametrize("ending", ENDINGS)
def test_old_withdrawn_and_unmeasured_events_are_logged(tmp_path, ending):
    new = {"drift": float("nan"), "snr_db": 12.0, "artefact": "image"}
    events = [event(1, "appeared"), event(2, "appeared", **new), event(3, "appeared", **new)]
    events += [event(1, "ended"), event(2, "withdrawn", **new), event(3, "ended", **new)]
    malformed = [event(4, "vanished"), event(5, "ended", artefact="ghost")]
    path = tmp_path / f"log{ending}"
    outputs_for(sparsefft.logger(path), events + malformed, to="events")

    rows = rows_of(path)
    if ending == ".sigmf-meta":
        assert [row["core:sample_start"] for row in rows] == [10, 30]
        assert ["drift" in row["core:comment"] for row in rows] == [True, False]
    else:
        assert [row["event"] for row in rows[3:]] == ["ended", "withdrawn", "ended"]
        assert [row["drift"] in ("", None) for row in rows[3:]] == [False, True, True]


def test_a_backlog_of_more_than_may_wait_in_memory_loses_no_record(tmp_path):
    logger, count = sparsefft.logger(path := tmp_path / "log.jsonl"), 300
    message = spectrum(0, [(1.234567e5 + line, -20) for line in range(1000)])
    outputs_for(logger, [message] * count)
    assert logger.error() == ""
    assert path.stat().st_size > 65 << 20
    assert path.read_bytes().count(b"\n") == 1000 * count


@pytest.mark.parametrize("ending", ENDINGS)
def test_only_a_log_with_records_blocks_the_next_run(tmp_path, ending):
    path = tmp_path / f"log{ending}"
    for messages in ([], [spectrum(0)], [spectrum(0, [(0, 0)])]):
        logger = sparsefft.logger(path)
        outputs_for(logger, messages)
        with pytest.raises(ValueError, match=r"another logger|overwrite"):
            sparsefft.logger(path)
        del logger
    with pytest.raises(ValueError, match="overwrite"):
        sparsefft.logger(path)
    assert len(rows_of(path)) == 1


def test_a_path_may_begin_with_a_tilde_and_need_not_be_utf8(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    outputs_for(sparsefft.logger(b"~/caf\xe9.csv"), [spectrum(0, [(0, 0)])])
    assert [len(rows_of(path)) for path in tmp_path.iterdir()] == [1]
    with pytest.raises(ValueError, match=r"caf\\xe9.csv\) exists"):
        sparsefft.logger(b"~/caf\xe9.csv")
    with pytest.raises(RuntimeError, match=r"caf\\xe9/log.csv: No such file"):
        sparsefft.logger(b"~/caf\xe9/log.csv")
