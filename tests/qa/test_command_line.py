# SPDX-License-Identifier: GPL-3.0-or-later
import json

import numpy as np
import pytest
import soundfile
from gnuradio import sparsefft

from benchmarks.scenes import noise, tones
from tests.support.commands import analyze, run
from tests.support.flowgraph import Flowgraph
from tests.support.recordings import LENGTH, RATE, riff_chunk, stored, two_lines, wave


@pytest.fixture
def samples(rng):
    return two_lines(rng)


@pytest.fixture
def capture(tmp_path, samples):
    samples.tofile(tmp_path / "capture.cf32")
    return tmp_path / "capture.cf32"


def fail(*arguments, status):
    """The one line that a failed call prints."""
    done = run("gr_sparsefft", *arguments, status=status)
    (line,) = done.stderr.splitlines()
    assert done.stdout == ""
    return line


@pytest.mark.parametrize(
    ("name", "part_type", "zero", "full_scale"),
    [("a.cu8", "u1", 127.5, 127.5), ("a.CS8", "i1", 0, 128), ("a.cs16", "<i2", 0, 32768)],
)
def test_raw_formats(tmp_path, samples, name, part_type, zero, full_scale):
    np.rint(samples.view(np.float32) * full_scale + zero).astype(part_type).tofile(
        tmp_path / name
    )
    chunks = analyze(tmp_path / name, "--sample-rate", RATE, "--center-freq", "1e6")
    assert sum(chunk["fft_size"] for chunk in chunks) == LENGTH
    for chunk in chunks:
        assert chunk["frequencies"] == pytest.approx([1_001_234.5, 991_000], abs=0.2)
        assert chunk["power_db"] == pytest.approx([-6.02, -20], abs=0.2)
    assert chunks[0]["phases"] == pytest.approx([np.pi / 2, 0], abs=0.05)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT"])
def test_stereo_wav_is_iq_and_mono_is_real(tmp_path, samples, subtype):
    path = tmp_path / "a.wav"
    for data, second_hz in [(samples.view("f4").reshape(-1, 2), -9000), (samples.real, 9000)]:
        soundfile.write(path, data, RATE, subtype)
        chunk = analyze(path)[0]
        assert chunk["frequencies"][:2] == pytest.approx([1234.5, second_hz], abs=0.2)
        assert chunk["power_db"][0] == pytest.approx(-6.02, abs=0.1)


def test_a_wav_header_that_counts_too_little_gets_a_warning(tmp_path, samples):
    path = tmp_path / "a.wav"
    path.write_bytes(wave(riff_chunk(b"data", stored(samples, "<i2"), length=0)))
    done = run("gr_sparsefft", "analyze", path, "--center-freq", "-1e6")
    assert "its length may be wrong" in done.stderr
    assert "-998,765.5" in done.stdout


def test_records_equal_the_blocks_messages(capture, samples):
    options = {"sparsity": 1, "chunk_overlap": 9000, "min_burst": 0, "random_seed": 5}
    options |= {
        "algorithm": "sublinear",
        "min_snr_db": -5.5,
        "backend": "cpu",
        "max_devices": 1,
    }
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    chunks = analyze(capture, "--fft-size", "3e4", "--enable-double-precision", *flags)
    analyzer = sparsefft.analyzer_c(30_000, enable_double_precision=True, **options)
    spectra = Flowgraph(analyzer, samples).finished().spectra()

    assert len(chunks) == len(spectra) == 4
    for chunk, spectrum in zip(chunks, spectra, strict=True):
        expected = vars(spectrum) | {"phases": np.angle(spectrum.amplitudes)}
        known = {key for key, value in expected.items() if value is not None}
        assert chunk.keys() == known - {"amplitudes", "rx_time"}
        assert chunk["frequencies"] == spectrum.frequencies.tolist()
        for row, detection in zip(chunk.pop("detections"), spectrum.detections, strict=True):
            assert complex(*row.pop("amplitude")) == detection["amplitude"]
            assert row == {name: detection[name] for name in row}
            assert len(row) == len(detection) - 1
        for key, value in chunk.items():
            assert value == pytest.approx(expected[key], abs=1e-5), key


def test_the_table_goes_with_a_records_file(capture, tmp_path):
    flags = ["--sample-rate", RATE, "--sparsity", 1, "--per-chunk", "--jsonl", tmp_path / "out"]
    table = run("gr_sparsefft", "analyze", capture, *flags).stdout
    records = [json.loads(line) for line in (tmp_path / "out").read_text().splitlines()]
    assert table.count("1,234.5") == table.count("1 weaker: raise") == len(records) == 10
    assert "weakest line" in table


def test_a_short_burst_at_a_chunks_edge_is_not_hidden(capture, rng):
    samples = noise(rng, LENGTH, -30)
    samples[LENGTH - 600 :] += tones(600, 0.2, 0.05)
    samples.astype(np.complex64).tofile(capture)
    last = analyze(capture)[-1]
    assert last["band_low"][0] < 0.2 < last["band_high"][0]


def test_what_cannot_be_analysed_gets_a_warning(capture, samples):
    samples[10] = np.nan
    capture.write_bytes(samples.tobytes() + b"\0")
    done = run("gr_sparsefft", "analyze", capture, "--fft-size", 16384, "--jsonl", "-")
    for words in ("part of a sample", "cycles per sample", "sample 0 holds NaN", "last 1696"):
        assert done.stderr.count(words) == 1
    assert analyze(capture)[0]["noise_db"] is None
    assert [chunk["fft_size"] for chunk in analyze(capture, "--fft-size", 1 << 20)] == [LENGTH]


@pytest.mark.parametrize(
    ("name", "content", "status", "words"),
    [
        ("gone\n.cu8", None, 1, "does not exist"),
        ("a.cu8", b"", 1, "is empty"),
        ("a.cu8", bytes(30), 1, "has 15 samples"),
        ("a.wav", bytes(500), 1, "not a WAV"),
        ("a.bin", bytes(500), 2, "cu8, cs8, cs16, cf32"),
    ],
)
def test_a_bad_file_is_one_line(tmp_path, name, content, status, words):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert words in fail("analyze", tmp_path / name, status=status)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--sparsity 0", "sparsity (0)"),
        ("--fft-size 1e12", "fft_size"),
        ("--fft-size 64 --chunk-overlap 64", "chunk_overlap (64)"),
        ("--sample-rate 0", "--sample-rate"),
        ("--sample-rate 5e-324", "--sample-rate"),
        ("--sample-rate 1e200", "--sample-rate"),
        ("--sample-rate fast", "--sample-rate"),
        ("--center-freq 1e6", "needs --sample-rate"),
        ("--algorithm best", "sublinear"),
        ("--sample-rate 1 --device-ids 1000,77777", "device_ids holds 77777"),
        ("--sample-rate 1 --distribution manual --manual-ratios 0,0", "manual_ratios"),
    ],
)
def test_a_wrong_call_is_one_line(capture, flags, words):
    assert words in fail("analyze", capture, *flags.split(), status=2)


def test_the_recording_is_never_overwritten(capture, samples):
    flags = ["--sample-rate", RATE, "--jsonl", capture]
    assert "overwrite" in fail("analyze", capture, *flags, status=2)
    assert capture.read_bytes() == samples.tobytes()


def test_devices_are_listed():
    printed = run("gr_sparsefft", "devices").stdout
    assert "1000  cpu" in printed
    assert "  cuda  " in printed or "GPUs: " in printed


@pytest.mark.parametrize("kind", [[], ["--real"]])
def test_bench_tells_the_plan_and_the_rates(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    flags = (
        "--fft-size 65536 --seconds 0.1 --min-snr-db -10 --chunk-overlap 9 --sample-rate 1e15"
    )
    printed = run("gr_sparsefft", "bench", *flags.split(), *kind).stdout
    plan = sparsefft.MultiGPUSparseFFT(min_snr_db=-10).plan(65536, "f" if kind else "F")
    assert f"{plan.frame_count} frame(s) of {plan.frame_size:,}" in printed
    assert f"{plan.min_snr_db:.1f} dB" in printed
    assert "10 of 10 planted lines found" in printed
    assert printed.count(" MS/s") >= 2
    assert "too slow" in printed


def test_bench_refuses_a_wrong_call():
    assert "--seconds" in fail("bench", "--seconds", "0", status=2)
