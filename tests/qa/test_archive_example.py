# SPDX-License-Identifier: GPL-3.0-or-later
"""The Dask example, on a cluster of this machine's."""

import csv
import sys

import pytest

from benchmarks.scenes import noise, tones
from tests.support.commands import ROOT, run
from tests.support.recordings import LENGTH, RATE, stored, write_sigmf

distributed = pytest.importorskip("distributed")
pytest.importorskip("pandas")
EXAMPLE = [sys.executable, "-B", ROOT / "examples/analyze_archive.py"]


@pytest.fixture
def planted(tmp_path, rng):
    """Each recording's one frequency, by its path."""
    frequencies = {}
    for hz in (1000, -7000, 12_000):
        (folder := tmp_path / f"day {len(frequencies)}").mkdir()
        samples = tones(LENGTH, hz / RATE, 0.1) + noise(rng, LENGTH, -30)
        frequencies[str(write_sigmf(folder, stored(samples, "<f4")))] = hz
    return frequencies


def listed(path):
    rows = csv.DictReader(path.read_text().splitlines())
    return sorted((row["file"], round(float(row["frequency"]))) for row in rows)


def test_a_broken_recording_is_named_and_costs_no_other(tmp_path, planted):
    (tmp_path / "broken.sigmf-meta").write_text("{")
    done = run(*EXAMPLE, tmp_path, tmp_path / "all.csv", status=1)
    assert "broken.sigmf-meta: failed" in done.stderr
    assert "3 of 4 recordings" in done.stdout
    assert "exists already" in run(*EXAMPLE, tmp_path, tmp_path / "all.csv", status=2).stderr
    assert listed(tmp_path / "all.csv") == sorted(planted.items())


def test_it_joins_a_running_cluster(tmp_path, planted):
    options = {"host": "127.0.0.1", "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        run(*EXAMPLE, tmp_path, tmp_path / "all.csv", "--scheduler", cluster.scheduler_address)
    assert listed(tmp_path / "all.csv") == sorted(planted.items())


def test_a_name_need_not_be_utf8(tmp_path, planted):
    (tmp_path / "day 0").rename(tmp_path / "caf\udce9")
    run(*EXAMPLE, tmp_path, tmp_path / "all.csv")
    assert listed(tmp_path / "all.csv")[0] == (f"{tmp_path}/caf\\udce9/a.sigmf-meta", 1000)
