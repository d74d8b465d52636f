# SPDX-License-Identifier: GPL-3.0-or-later
"""A scan keeps what it has found when it is stopped, or when a file fails under it."""

import csv
import json
import os
import resource
import signal
import subprocess

import numpy as np
import pytest
from gnuradio import sparsefft
from gnuradio.sparsefft.recordings import open_recording, passes
from gnuradio.sparsefft.recordings.scan import Scan
from gnuradio.sparsefft.recordings.settings import Settings

from benchmarks.scenes import noise, tones
from tests.support.commands import run

RATE, CARRIER = 250e3, 50e3
ANALYZE = ["gr_sparsefft", "analyze", "--format=cf32", "--sample-rate=250k", "--backend=cpu"]
TABLES = ("csv", "tracks", "spectrum", "channels")
EVERY_OUTPUT = [*(f"--{kind}={kind}.csv" for kind in TABLES), "--sigmf=a.sigmf-meta"]
EVERY_OUTPUT += ["--extract=cutouts"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.fixture(scope="module")
def samples():
    count = 2_500_000
    carrier = tones(count, CARRIER / RATE, 0.1)
    return (carrier + noise(np.random.default_rng(1), count, -30)).astype(np.complex64)


@pytest.fixture
def path(tmp_path, samples, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples.tofile(path := tmp_path / "a.cf32")
    return path


def rows_of(path):
    text = path.read_text()
    assert text.endswith("\n")
    return list(csv.DictReader(text.splitlines()))


def assert_carrier_is_listed(table):
    """Its last digit depends on where the scan was stopped."""
    frequency = table.splitlines()[1].split()[3]
    assert float(frequency.replace(",", "")) == pytest.approx(CARRIER, abs=0.25)


def assert_carrier_is_in(folder, kinds):
    for kind in kinds:
        rows = rows_of(folder / f"{kind}.csv")
        if kind == "spectrum":
            rows = [max(rows, key=lambda row: float(row["mean_db"]))]
        assert rows
        assert all(abs(float(row["frequency"]) - CARRIER) < 1000 for row in rows)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_completes_every_output_even_if_it_is_sent_twice(tmp_path, samples, number):
    command = [*ANALYZE, "-", *EVERY_OUTPUT]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=tmp_path, **PIPES) as scan:
        scan.stdin.write(samples.tobytes())
        scan.send_signal(number)
        scan.send_signal(number)
        assert scan.wait(60) == 128 + number
        assert_carrier_is_listed(scan.stdout.read().decode())
    assert_carrier_is_in(tmp_path, TABLES)
    assert len(json.loads((tmp_path / "a.sigmf-meta").read_text())["annotations"]) == 1
    assert len(list((tmp_path / "cutouts").iterdir())) == 2


@pytest.mark.parametrize("left", [0, 1_500_000])
def test_a_file_that_shrinks_keeps_its_signals_in_every_output(path, left):
    command = [*ANALYZE, path, "--fft-size=4096", "--jsonl=-", *EVERY_OUTPUT]
    with subprocess.Popen(command, pipesize=4096, **PIPES) as scan:
        # The full pipe holds the scan in its first step.
        scan.stdout.readline()
        os.truncate(path, 8 * left)
        said = scan.communicate(timeout=60)[1].decode()
    assert scan.returncode == 1
    assert "a.cf32 has shrunk" in said
    assert_carrier_is_in(path.parent, TABLES)
    (row,) = rows_of(path.with_name("csv.csv"))
    assert int(row["sample_count"]) == pytest.approx(left or 1 << 20, abs=8192)
    assert len(list(path.with_name("cutouts").iterdir())) == (2 if left else 0)
    assert ("cannot be read again" in said) == (not left)


@pytest.mark.parametrize("options", [{}, {"min_burst": 0}, {"min_burst": 50_000}])
def test_a_file_that_shrinks_in_the_middle_of_a_read(path, monkeypatch, options):
    feed, calls = passes.Pass.feed, iter([path.stat().st_size, 8 * 1_500_000])

    def feed_as_it_shrinks(*arguments):
        os.truncate(path, next(calls))
        feed(*arguments)

    monkeypatch.setattr(passes.Pass, "feed", feed_as_it_shrinks)
    with pytest.warns(UserWarning, match="a.cf32 has shrunk"):
        found = sparsefft.analyze(path, sample_rate=RATE, fft_size=1 << 16, **options)
    assert found.signals["frequency"] == pytest.approx([CARRIER], abs=1)
    assert 900_000 < found.signals["sample_count"][0] <= 1_500_000
    with pytest.raises(ValueError, match="has changed"):
        found.extract(found.signals["id"][0])


def test_a_file_that_is_emptied_before_its_first_step_has_no_signals(path):
    warnings = []
    settings = Settings()
    with open_recording(path, sample_rate=RATE) as recording:
        scan = Scan(recording, sparsefft.MultiGPUConfig(), settings, warnings.append)
        scan.begin()
        os.truncate(path, 0)
        assert not any(step.signals for step in scan.steps())
    assert ["has shrunk" in text for text in warnings] == [True]


def limit_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (4500, 4500))


def test_outputs_that_cannot_grow_hold_whole_rows_and_the_others_are_completed(path):
    flags = [*EVERY_OUTPUT, "--jsonl=a.jsonl", "--fft-size=2048"]
    done = run(*ANALYZE, path, *flags, status=1, preexec_fn=limit_files)
    for name in ("a.jsonl", "tracks.csv", "spectrum.csv", "signal-000000.sigmf-data"):
        assert f"{name}: File too large" in done.stderr
    assert_carrier_is_listed(done.stdout)
    assert_carrier_is_in(path.parent, ["csv", "tracks", "channels"])
    assert len(rows_of(path.with_name("spectrum.csv"))) > 10
    assert path.with_name("a.jsonl").read_text().rpartition("\n")[2] == ""
    assert not list(path.with_name("cutouts").iterdir())


def test_standard_output_that_cannot_grow_holds_whole_rows(path):
    with path.with_name("out.csv").open("w") as out:
        command = [*ANALYZE, path, "--duration=1", "--spectrum=-"]
        done = subprocess.run(
            command, stdout=out, stderr=subprocess.PIPE, preexec_fn=limit_files, timeout=60
        )
    assert done.returncode == 1
    assert done.stderr.endswith(b"standard output: File too large\n")
    assert len(rows_of(path.with_name("out.csv"))) > 10


def test_a_reader_that_leaves_in_mid_scan_costs_no_signal(path):
    command = [*ANALYZE, path, "--fft-size=4096", "--jsonl=-", "--csv=csv.csv"]
    with subprocess.Popen(command, pipesize=4096, **PIPES) as scan:
        scan.stdout.readline()
        scan.stdout.close()
        assert scan.wait(60) == -signal.SIGPIPE
    assert_carrier_is_in(path.parent, ["csv"])


def test_paths_may_begin_with_a_tilde_and_need_not_be_utf8(path, monkeypatch):
    home = path.with_name(os.fsdecode(b"caf\xe9"))
    home.mkdir()
    name = path.rename(home / f"{home.name}.cf32").name
    monkeypatch.setenv("HOME", str(home))
    flags = [flag.replace("=", "=~/") for flag in EVERY_OUTPUT]
    run(*ANALYZE, f"~/{name}", "--duration=1", *flags)
    assert_carrier_is_in(home, TABLES)
    assert len(sparsefft.analyze("~/a.sigmf-meta", duration=1).signals) == 1
    assert list(path.parent.iterdir()) == [home]


@pytest.mark.parametrize("flag", ["--csv=new/", "--channels=new/.", "--plot=new.png/"])
def test_a_missing_folder_does_not_become_a_file(path, flag):
    assert "needs a file, not a folder" in run(*ANALYZE, path, flag, status=1).stderr
    assert list(path.parent.iterdir()) == [path]
