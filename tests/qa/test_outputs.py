# SPDX-License-Identifier: GPL-3.0-or-later
"""What `gr_sparsefft analyze` writes, and how it works in a pipeline and on a terminal."""

import csv
import json
import os
import pty
import re
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path

import numpy as np
import pytest
from gnuradio import sparsefft

from tests.support.commands import run
from tests.support.recordings import (
    LENGTH,
    auxi,
    core,
    riff_chunk,
    stored,
    two_lines,
    wave,
    write_sigmf,
)

PIPED = ["gr_sparsefft", "analyze", "-", "--format=cf32", "--sample-rate=48k"]


@pytest.fixture
def samples(rng):
    return two_lines(rng)


@pytest.fixture
def meta(tmp_path, samples):
    captures = [core(sample_start=0, frequency=1e6, datetime="2024-01-31T12:00:00Z")]
    note = core(sample_start=70, comment="Überflug") | {"mine:grade": [1, None]}
    return write_sigmf(tmp_path, samples.tobytes(), captures, [note], hw="a dongle")


def analyze(*arguments, **options):
    return run("gr_sparsefft", "analyze", *arguments, **options)


def test_the_order_of_the_csv_does_not_depend_on_the_steps(rng, tmp_path):
    """Which step a row falls in depends on how far the engine's thread has come."""
    samples = rng.normal(0, 0.01, (1_500_000, 2)).view(complex)[:, 0]
    # The first to start is the last to end.
    for first, end, cycles in ((50_000, 800_000, 0.1), (100_000, 120_000, -0.2)):
        samples[first:end] += 0.1 * np.exp(2j * np.pi * cycles * np.arange(end - first))
    samples.astype(np.complex64).tofile(path := tmp_path / "a.cf32")

    def written(step_samples):
        program = (
            "from gnuradio.sparsefft.cli.main import main\n"
            "from gnuradio.sparsefft.recordings import scan\n"
            f"scan._STEP_SAMPLES = {step_samples}\n"
            "main()"
        )
        flags = "--sample-rate=250k", "--random-seed=1", "--csv=-"
        return run(sys.executable, "-c", program, "analyze", path, *flags).stdout.splitlines()

    at_once = written(len(samples))
    assert len(at_once) == 3
    assert written(1) == at_once


def test_the_table_csv_and_plot_of_one_run(meta, tmp_path):
    done = analyze(meta, "--csv", tmp_path / "a.csv", "--plot", tmp_path / "a.png")
    assert "48 kS/s, centre 1 MHz, start 2024-01-31T12:00:00.000Z from the SigMF" in done.stderr
    table, limits = done.stdout.split("\n\n")
    assert [row.split()[4] for row in table.splitlines()[1:]] == ["991,000.0", "1,001,234.5"]
    assert all(words in limits for words in ("Resolution", "weakest line", "shortest burst"))
    assert "dB over the total noise" in limits

    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert [float(row["frequency"]) for row in rows] == pytest.approx([991e3, 1_001_234.5])
    assert {row["time"] for row in rows} == {"2024-01-31T12:00:00.000000Z"}
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_the_csv_is_the_list_that_python_gets(meta):
    header, *rows = csv.reader(analyze(meta, "--csv=-", "--random-seed=1").stdout.splitlines())
    signals = sparsefft.analyze(meta, random_seed=1).signals
    assert header == [name.replace("utc_seconds", "time") for name in signals.dtype.names]
    assert header[-3:] == ["time", "snr_db", "artefact"]
    for row, expected in zip(rows, signals, strict=True):
        for name, cell in zip(header, row, strict=True):
            if name not in ("time", "artefact"):
                assert float(cell or "nan") == pytest.approx(
                    expected[name], rel=1e-12, abs=0.005 * name.endswith("_db"), nan_ok=True
                )


@pytest.mark.parametrize(
    ("flags", "left_hz"),
    [
        ("--min-power-db -10", [1_001_234.5]),
        ("--search-range 990k:1M", [991_000]),
        ("--search-range 990k:992k --search-range 1.001M:inf", [991_000, 1_001_234.5]),
        ("--ignore-range 0.99MHz:0.992MHz", [1_001_234.5]),
        ("--center-freq 0 --ignore-range -10k:-8k --ignore-range 1k:2k", []),
    ],
)
def test_flags_pick_the_signals_and_the_chunks_lines(meta, tmp_path, flags, left_hz):
    printed = analyze(meta, "--csv=-", "--jsonl", tmp_path / "a.jsonl", *flags.split()).stdout
    rows = csv.DictReader(printed.splitlines())
    assert [float(row["frequency"]) for row in rows] == pytest.approx(left_hz, abs=1)
    chunk = json.loads((tmp_path / "a.jsonl").read_text().splitlines()[0])
    assert sorted(chunk["frequencies"]) == pytest.approx(left_hz, abs=1)


def test_the_spike_is_marked_in_every_output_or_left_out(tmp_path, samples):
    meta = write_sigmf(tmp_path, (samples + 0.05).tobytes())
    for _ in range(2):
        table = analyze(meta, "--sigmf", "--csv", tmp_path / "a.csv").stdout
    assert [row.endswith(" dc") for row in table.splitlines()[1:4]] == [False, True, False]
    rows = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert sorted(row["artefact"] for row in rows) == ["", "", "dc"]
    comments = [one["core:comment"] for one in json.loads(meta.read_text())["annotations"]]
    assert [comment.endswith("artefact dc") for comment in comments] == [False, True, False]
    assert len(analyze(meta, "--ignore-dc", "--csv=-").stdout.splitlines()) == 3


def test_a_level_out_of_reach_gets_a_warning(meta):
    for output in ("--csv=-", "--jsonl=-"):
        warning = analyze(meta, output, "--min-snr-db=-70").stderr.splitlines()[-1]
        assert re.search(r"--min-snr-db \(-70\) is out of reach.* -\d\d\.\d dB was", warning)
        assert "warning" not in analyze(meta, output, "--min-snr-db=-15").stderr


def test_a_lowered_dynamic_range_is_stated_and_its_warning_names_the_flag(meta):
    done = analyze(meta, "--dynamic-range-db", "40")
    assert "Dynamic range 45 dB." in done.stdout
    assert "raise --dynamic-range-db" in done.stderr


def test_a_full_disk_is_an_error_that_names_the_file(meta, tmp_path):
    done = analyze(meta, "--csv", tmp_path / "a.csv", "--jsonl", "/dev/full", status=1)
    assert done.stderr.endswith("error: /dev/full: No space left on device\n")


def test_sigmf_may_stand_before_the_file(meta):
    analyze("--sigmf", meta)
    assert len(json.loads(meta.read_text())["annotations"]) == 3
    assert "FILE is required" in analyze("--sigmf", status=2).stderr


def test_a_closed_standard_stream_loses_only_its_own_text(meta):
    def analyze_with(redirection):
        return run("sh", "-c", f'gr_sparsefft analyze "$0" --csv - {redirection}', meta)

    assert analyze_with("2>&-").stdout.startswith("id,start")
    assert len(analyze_with(">&-").stderr.splitlines()) == 1


def test_max_signals_keeps_the_strongest(meta):
    table = analyze(meta, "--max-signals", 1).stdout
    assert "1,001,234.5" in table
    assert "991,000" not in table
    assert "and 1 weaker" in table


def test_annotations_are_added_and_all_else_is_kept(meta, samples):
    before = json.loads(meta.read_text())
    (link := meta.with_name("before")).hardlink_to(meta)
    meta.chmod(0o640)
    for _ in range(2):
        analyze(meta.with_suffix(".sigmf-data"), "--sigmf")

    after = json.loads(meta.read_text())
    *added, note = after["annotations"]
    assert after | {"annotations": [note]} == before
    for one, frequency in zip(added, [991_000, 1_001_234.5], strict=True):
        assert (one["core:sample_start"], one["core:sample_count"]) == (0, LENGTH)
        assert frequency - 10 < one["core:freq_lower_edge"] < frequency
        assert frequency < one["core:freq_upper_edge"] < frequency + 10
    # Replaced, and not written over.
    assert json.loads(link.read_text()) == before
    assert meta.stat().st_mode & 0o777 == 0o640
    assert meta.with_suffix(".sigmf-data").read_bytes() == samples.tobytes()
    assert len(list(meta.parent.iterdir())) == 3


def test_an_earlier_releases_annotation_is_replaced_unless_it_was_edited(tmp_path, samples):
    own = core(sample_start=0, sample_count=9, freq_lower_edge=1.0, freq_upper_edge=2.0)
    own |= core(label="signal 0", comment="-20.0 dBFS, drift -1e-05 Hz/s")
    own |= core(generator="gr-sparsefft")
    edited = own | core(comment='-20.0 dBFS, the "beacon" \ud800') | {"mine:big": 10**30}
    meta = write_sigmf(tmp_path, samples.tobytes(), annotations=[own, edited])
    analyze(meta, "--sigmf")
    kept, *added = json.loads(meta.read_text())["annotations"]
    assert kept == edited
    assert [one["core:sample_count"] for one in added] == [LENGTH] * 2


def test_with_ppm_new_metadata_keeps_the_stated_values(tmp_path, samples):
    samples.tofile(path := tmp_path / "g001_100M_48k.cf32")
    done = analyze(path, "--ppm", "-50", "--sigmf")
    assert "48 kS/s, centre 100 MHz from the rtl_433 name; corrected by -50 ppm" in done.stderr
    assert "99,996,234.4" in done.stdout
    meta = json.loads(path.with_suffix(".sigmf-meta").read_text())
    assert meta["global"]["core:sample_rate"] == 48e3
    assert meta["captures"][0]["core:frequency"] == 100e6
    line = meta["annotations"][1]
    assert line["core:freq_lower_edge"] < 100_001_234.5 < line["core:freq_upper_edge"]


def test_new_metadata_describes_a_wav_file(tmp_path, samples):
    data = riff_chunk(b"data", stored(samples, "<i2"))
    (tmp_path / "a.wav").write_bytes(wave(data, auxi(7_100_000)))
    from_wav = analyze(tmp_path / "a.wav", "--sigmf").stdout
    fields = json.loads((tmp_path / "a.sigmf-meta").read_text())["global"]
    assert (fields["core:datatype"], fields["core:dataset"]) == ("ci16_le", "a.wav")
    assert analyze(tmp_path / "a.sigmf-meta").stdout == from_wav


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("--csv a.sigmf-meta", 2, "would overwrite the recording"),
        ("--sigmf a.sigmf-data", 2, "must end in .sigmf-meta"),
        ("--csv out --jsonl out", 2, "name the same file"),
        ("--csv - --jsonl -", 2, "only one of"),
        ("--csv out --plot a.gif", 2, ".png"),
        ("--csv out --plot no/a.png", 1, "its folder does not exist"),
        ("--csv out --start 1:00", 2, "--start (60) is past the end"),
        ("--csv out --search-range 2k:1k", 2, "lower first"),
        ("--csv out --ignore-range 1k", 2, "not a range"),
        ("--csv out --min-power-db nan", 2, "min_power_db"),
        ("--csv out --ppm 1e6", 2, "--ppm (1000000) must lie between"),
        ("--jsonl - --hold 1", 2, "--hold is for signals"),
    ],
)
def test_a_refused_call_changes_no_file(meta, tmp_path, flags, status, words):
    (tmp_path / "out").write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    (line,) = analyze(meta, *flags.split(), status=status, cwd=tmp_path).stderr.splitlines()
    assert words in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_standard_input_gives_what_its_file_gives(tmp_path, samples):
    (path := tmp_path / "a.cu8").write_bytes(stored(samples, "u1") + b"\0")
    flags = ["--format=cu8", "--sample-rate=48k"]
    with path.open("rb") as file:
        piped = analyze("-", *flags, stdin=file)
    assert piped.stdout == analyze(path, *flags).stdout
    assert "1,234.5" in piped.stdout
    assert "part of a sample" in piped.stderr
    assert "cu8, cs8, cs16" in analyze("-", input="", status=2).stderr
    assert "is empty" in analyze("-", *flags, input="", status=1).stderr


def test_a_terminal_gets_a_bar_and_ctrl_c_keeps_the_results(tmp_path, samples):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    os.set_blocking(screen, False)
    flags = ["--fft-size=1e4", "--csv", tmp_path / "a.csv", "--jsonl", tmp_path / "a.jsonl"]
    with (
        os.fdopen(screen, "rb", buffering=0) as shown,
        os.fdopen(terminal, "wb") as errors,
        subprocess.Popen(
            PIPED + flags, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors
        ) as process,
    ):
        seen, deadline = b"", time.monotonic() + 60
        while b"S/s]" not in seen and time.monotonic() < deadline:
            process.stdin.write(samples.tobytes())
            time.sleep(0.1)
            seen += shown.read() or b""
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 128 + signal.SIGINT
        assert b"S/s]" in seen
        assert b"Traceback" not in seen + (shown.read() or b"")
        assert b"-9,000.0" in process.stdout.read()

    chunks = [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()]
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert int(rows[0]["sample_count"]) // 10_000 == len(chunks) >= LENGTH // 10_000


def test_a_pipes_memory_does_not_grow_with_its_length(samples):
    def peak_mib(repeats):
        command = [*PIPED[:3], "--format=cf32", "--sample-rate=2.4M", "--csv=/dev/null"]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
            for _ in range(repeats):
                process.stdin.write(samples.tobytes())
            status = Path(f"/proc/{process.pid}/status").read_text()
        assert process.returncode == 0
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024

    # The second is longer by 380 MiB.
    assert peak_mib(750) < peak_mib(250) + 30


def test_a_closed_pipe_ends_it_quietly_and_costs_no_file(meta, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as closed:
        command = ["gr_sparsefft", "analyze", meta, "--sigmf", "--csv", tmp_path / "a.csv"]
        done = subprocess.run(command, stdout=closed, stderr=subprocess.PIPE, timeout=60)
    assert done.returncode == -signal.SIGPIPE
    assert done.stderr.count(b"\n") == done.stderr.count(b"note: ") == 1
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 3
    assert len(json.loads(meta.read_text())["annotations"]) == 3
