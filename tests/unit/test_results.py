# SPDX-License-Identifier: GPL-3.0-or-later
"""Results pickle, print, show in Jupyter and go into pandas."""

import os
import pickle
import sys
import threading
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from gnuradio import sparsefft

from benchmarks.scenes import noise, tones
from tests.support.commands import run
from tests.support.recordings import LENGTH, LINES_HZ, RATE, two_lines

every_protocol = pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))


@pytest.fixture
def samples(rng):
    return two_lines(rng)


@pytest.fixture
def path(tmp_path, samples):
    samples.tofile(tmp_path / "<b>a.cf32")
    return tmp_path / "<b>a.cf32"


def copied(value, protocol=None):
    return pickle.loads(pickle.dumps(value, protocol))


def fields(value):
    """All that a result offers, in a form that can be compared."""
    if isinstance(value, list):
        return [fields(one) for one in value]
    if isinstance(value, np.ndarray):
        return value.tobytes()
    names = [name for name, kind in vars(type(value)).items() if isinstance(kind, property)]
    return {name: fields(getattr(value, name)) for name in names} or value


def cells(html):
    return [[cell.text for cell in row] for row in ElementTree.XML(f"<a>{html}</a>").iter("tr")]


@every_protocol
def test_what_the_engine_returns_survives_pickling(samples, protocol):
    engine = sparsefft.MultiGPUSparseFFT(backend="cpu", sparsity=7)
    stream = sparsefft.ChunkStream(engine, 1 << 15)
    reports = stream.feed(samples) + stream.finish()
    assert len(reports) == 3
    for value in (
        engine.config(),
        stream.plan(),
        stream.stats(),
        engine.get_devices(),
        reports,
    ):
        assert fields(copied(value, protocol)) == fields(value)
        assert "object at 0x" not in repr(value)
    for value in (engine, stream, sparsefft.tracker()):
        with pytest.raises(TypeError, match="pickle"):
            pickle.dumps(value, protocol)


def analysis_of(kind, samples, path):
    source, options = path, {"sample_rate": RATE, "random_seed": 1}
    if kind == "array":
        source = samples
    elif kind == "flac":
        source, options["format"] = path.with_suffix(".flac"), "wav"
        soundfile.write(source, samples.view("f").reshape(-1, 2), RATE)
    elif kind == "pipe":
        os.mkfifo(source := path.with_name("pipe.cf32"))
        threading.Thread(target=source.write_bytes, args=[samples.tobytes()]).start()
    return sparsefft.analyze(source, ignore_ranges=[(-10e3, -8e3)], **options)


@pytest.mark.parametrize("kind", ["file", "array", "flac", "pipe"])
def test_a_pickled_analysis_does_all_that_the_first_does(samples, path, kind):
    found = analysis_of(kind, samples, path)
    twins = [copied(found, protocol) for protocol in range(pickle.HIGHEST_PROTOCOL + 1)]
    (id,) = found.signals["id"]
    for twin in twins:
        assert twin.signals.tobytes() == found.signals.tobytes()
        assert (twin.coverage, repr(twin.recording)) == (found.coverage, repr(found.recording))
        assert twin.spectra[0].frequencies == pytest.approx(LINES_HZ[:1], abs=0.1)
        assert twin.extract(id).samples.tobytes() == found.extract(id).samples.tobytes()
        for method in (lambda one: one.track(id), type(found).spectrum, type(found).channels):
            assert method(twin).tobytes() == method(found).tobytes()
    assert copied(twins[0]).plot().axes
    assert repr(copied(found.extract(id), 0)) == repr(found.extract(id))


def test_another_process_in_another_folder_finds_the_file(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    stored = pickle.dumps(sparsefft.analyze(path.name, sample_rate=RATE))
    code = f"import pickle; print(*pickle.loads({stored!r}).spectra[0].frequencies)"
    printed = run(sys.executable, "-", input=code, cwd="/").stdout
    assert list(map(float, printed.split())) == pytest.approx(LINES_HZ, abs=0.1)


def test_without_its_file_a_copy_keeps_what_was_made(path):
    found = sparsefft.analyze(path, sample_rate=RATE)
    early = copied(found)
    count = len(found.spectra)
    late = copied(found)
    path.unlink()
    assert len(late.spectra) == count
    with pytest.raises(ValueError, match="has changed or gone"):
        early.extract(0)


def test_an_analysis_prints_the_commands_table(path):
    found = sparsefft.analyze(path, sample_rate=RATE, random_seed=1)
    flags = ["--sample-rate", RATE, "--random-seed", 1]
    caption, table = repr(found).split("\n", 1)
    assert caption == f"2 signal(s) in {path}"
    assert table in run("gr_sparsefft", "analyze", path, *flags).stdout

    titles, *rows = cells(found._repr_html_())
    shown = [float(row[titles.index("frequency (Hz)")].replace(",", "")) for row in rows]
    assert shown == pytest.approx(sorted(LINES_HZ), abs=0.1)
    assert "&lt;b&gt;a.cf32" in found._repr_html_()


def test_a_long_list_is_cut_and_an_empty_one_has_no_table(rng):
    floor = noise(rng, LENGTH, -50)
    crowd = tones(LENGTH, np.linspace(-0.4, 0.43, 25), np.linspace(0.01, 0.02, 25))
    found = sparsefft.analyze(floor + crowd, sample_rate=RATE, sparsity=30)
    for one, holder in ((found, "signals"), (found.spectra[0], "detections")):
        assert len(cells(one._repr_html_())) == 21
        assert f"and 5 weaker: .{holder} holds all" in one._repr_html_()
    nothing = sparsefft.analyze(floor, sample_rate=RATE)
    assert repr(nothing) == "0 signal(s) in the array"
    assert cells(nothing._repr_html_()) == []


def test_a_chunks_result_shows_its_detections(samples):
    titles, *rows = cells(sparsefft.MultiGPUSparseFFT().sparse_fft(samples)._repr_html_())
    shown = [RATE * float(row[titles.index("frequency")]) for row in rows]
    assert shown == pytest.approx(LINES_HZ, abs=0.1)


def test_results_go_into_pandas(samples):
    pytest.importorskip("pandas")
    found = sparsefft.analyze(samples, sample_rate=RATE)
    table = found.to_pandas()
    assert tuple(table.columns) == found.signals.dtype.names
    assert table.frequency.tolist() == pytest.approx(sorted(LINES_HZ), abs=0.1)
    assert table.artefact.tolist() == ["", ""]
    assert found.spectra[0].to_pandas().frequency.tolist() == pytest.approx(LINES_HZ, abs=0.1)
    result = sparsefft.MultiGPUSparseFFT().sparse_fft(samples)
    assert (RATE * result.to_pandas().frequency).tolist() == pytest.approx(LINES_HZ, abs=0.1)


def test_without_pandas_the_error_says_what_to_install(samples, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        sparsefft.analyze(samples, sample_rate=RATE).to_pandas()
