# SPDX-License-Identifier: GPL-3.0-or-later
"""One signal, stored in every way that is read, and files that are not what they claim."""

import gzip
import struct

import numpy as np
import pytest
import soundfile
from gnuradio.sparsefft.recordings import OptionError, analyze, open_recording

from tests.support.recordings import (
    LENGTH,
    LINES_DB,
    LINES_HZ,
    RATE,
    auxi,
    core,
    riff_chunk,
    stored,
    two_lines,
    wave,
    write_sigmf,
)

NOON = 1_706_702_400
SIGMF_PARTS = {"i8": "i1", "u8": "u1"} | {
    f"{part}_{order}": f"{sign}{part[0]}{int(part[1:]) // 8}"
    for part in ("f32", "f64", "i32", "i16", "u32", "u16")
    for order, sign in (("le", "<"), ("be", ">"))
}


@pytest.fixture(scope="module")
def samples():
    return two_lines(np.random.default_rng(1))


def read_all(path, **options):
    with open_recording(path, **options) as recording:
        return recording.source.read(0, recording.source.arrived)


def step_of(part_type):
    dtype = np.dtype(part_type)
    return 0 if dtype.kind == "f" else 2.0 ** (1 - 8 * dtype.itemsize)


def assert_holds(path, samples, step, **options):
    error = read_all(path, **options) - samples
    assert max(abs(error.real).max(), abs(error.imag).max()) <= step + 1e-7
    signals = analyze(path, **options).signals
    signals = signals[np.argsort(-signals["power_db"])]
    expected_hz = np.abs(LINES_HZ) if np.isrealobj(samples) else LINES_HZ
    assert signals["frequency"] == pytest.approx(expected_hz, abs=0.1)
    assert signals["power_db"] == pytest.approx(LINES_DB, abs=0.1)
    assert signals["duration"] == pytest.approx(len(samples) / RATE, rel=1e-3)


@pytest.mark.parametrize(
    ("ending", "part_type"),
    [
        ("cu8", "u1"),
        ("CS8", "i1"),
        ("cs16", "<i2"),
        ("cf32", "<f4"),
        ("cfile", "<f4"),
        ("cf64", "<f8"),
        ("s16", "<i2"),
        ("f32", "<f4"),
    ],
)
def test_raw(tmp_path, samples, ending, part_type):
    samples = samples if ending[0] in "cC" else samples.real
    (path := tmp_path / f"a.{ending}").write_bytes(stored(samples, part_type))
    assert_holds(path, samples, step_of(part_type) / 1.9, sample_rate=RATE)


@pytest.mark.parametrize("kind", ["c", "r"])
@pytest.mark.parametrize("part", SIGMF_PARTS)
def test_sigmf(tmp_path, samples, kind, part):
    samples = samples if kind == "c" else samples.real
    meta = write_sigmf(tmp_path, stored(samples, SIGMF_PARTS[part]), datatype=kind + part)
    assert_holds(meta, samples, step_of(SIGMF_PARTS[part]) / 1.9)
    assert np.array_equal(read_all(meta.with_suffix(".sigmf-data")), read_all(meta))


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_wav(tmp_path, samples, container, subtype):
    path = tmp_path / "a.wav"
    if subtype == "PCM_U8":
        # libsndfile would round down, which adds a line at 0 Hz.
        samples = np.round(samples * 128) / 128
    soundfile.write(path, samples.real, RATE, subtype, format=container)
    assert_holds(path, soundfile.read(path)[0], 0)
    soundfile.write(path, samples.view("f4").reshape(-1, 2), RATE, subtype, format=container)
    assert np.allclose(read_all(path), soundfile.read(path)[0] @ [1, 1j], atol=1e-7)


def test_a_compressed_wav_is_decoded(tmp_path, samples):
    soundfile.write(path := tmp_path / "a.wav", samples.real, RATE, "ULAW")
    assert analyze(path).signals["frequency"] == pytest.approx([1234.5, 9000], abs=0.1)


def test_channels_and_conjugation(tmp_path, samples):
    columns = np.column_stack([samples.imag, np.zeros(LENGTH), samples.real])
    soundfile.write(path := tmp_path / "a.wav", columns, RATE, "FLOAT")
    assert np.array_equal(read_all(path, channel=2), samples.real)
    assert np.array_equal(read_all(path, channel=(2, 0)), samples)
    assert np.array_equal(read_all(path, channel=(2, 0), conjugate=True), samples.conj())
    with pytest.raises(ValueError, match="has 3 channels"):
        read_all(path)
    with pytest.raises(OptionError, match="from 0 to 2"):
        read_all(path, channel=3)
    with pytest.raises(OptionError, match="these samples are real"):
        read_all(path, channel=0, conjugate=True)

    both = np.column_stack([samples, samples[::-1]])
    meta = write_sigmf(tmp_path, both.tobytes(), num_channels=2)
    assert np.array_equal(read_all(meta, channel=1), samples[::-1])


@pytest.mark.parametrize("declared", [0, 4000, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_wav_with_a_wrong_length_is_read_to_its_end(tmp_path, samples, declared):
    data = riff_chunk(b"data", stored(samples, "<i2"), declared)
    (path := tmp_path / "a.wav").write_bytes(wave(data, length=declared))
    with pytest.warns(UserWarning, match="its length may be wrong"):
        assert_holds(path, samples, step_of("<i2"))


@pytest.mark.parametrize("is_rf64", [False, True])
def test_a_wav_past_4_gib_has_all_its_samples(tmp_path, is_rf64):
    size = (1 << 32) + 4000
    head = wave(riff_chunk(b"data", b"", size % (1 << 32)), length=4036)
    if is_rf64:
        ds64 = riff_chunk(b"ds64", struct.pack("<QQQI", size + 244, size, size // 4, 0))
        head = wave(ds64, riff_chunk(b"data", b"", 0xFFFFFFFF), form=b"RF64", length=0xFFFFFFFF)
    with (tmp_path / "a.wav").open("wb") as file:
        file.write(head)
        file.seek(len(head) + size - 4)
        file.write(struct.pack("<hh", 16384, -8192) + auxi(7_100_000))
    with open_recording(file.name) as recording:
        (capture,) = recording.captures
        assert (capture.length, capture.center_freq) == (size // 4, 7.1e6)
        assert recording.source.read(capture.length - 1, 1) == [0.5 - 0.25j]
        assert bool(recording.warnings) != is_rf64


def test_chunks_around_the_samples_are_no_samples(tmp_path, samples):
    odd = riff_chunk(b"LIST", b"INFO" + bytes(2001))
    data = riff_chunk(b"data", stored(samples, "<i2"))
    (path := tmp_path / "a.wav").write_bytes(wave(odd, data, odd))
    assert_holds(path, samples, step_of("<i2"))


def test_an_option_wins_over_the_metadata_and_that_over_the_name(tmp_path):
    path = tmp_path / "HDSDR_20230101_000000Z_433920kHz_RF.wav"
    data = riff_chunk(b"data", bytes(4000))

    def assumed(**options):
        with open_recording(path, **options) as recording:
            return recording.sample_rate, recording.captures[0], recording.describe()

    path.write_bytes(wave(data))
    _, capture, words = assumed()
    assert capture.center_freq == 433.92e6
    assert "433.92 MHz, start 2023-01-01T00:00:00.000Z from the HDSDR name" in words

    path.write_bytes(wave(auxi(7_100_000), data))
    rate, capture, words = assumed()
    assert (rate, capture.center_freq, capture.utc_seconds) == (RATE, 7.1e6, NOON + 0.25)
    assert "name" not in words

    rate, capture, words = assumed(sample_rate=1e6, center_freq=0)
    assert (rate, capture.center_freq) == (1e6, 0)
    assert "1 MS/s from `sample_rate`" in words


def test_sigmf_headers_and_trailer_are_skipped(tmp_path, samples):
    content = b"head" + samples[:500].tobytes() + b"odd" + samples[500:].tobytes() + b"tail!"
    captures = [core(sample_start=0, header_bytes=4), core(sample_start=500, header_bytes=3)]
    meta = write_sigmf(tmp_path, content, captures, dataset="a.dat", trailing_bytes=5)
    assert_holds(meta, samples, 0)
    assert np.array_equal(read_all(tmp_path / "a.dat"), samples)


@pytest.mark.parametrize("offset", [0, 10**6])
def test_no_signal_spans_a_retune(tmp_path, samples, offset):
    captures = [
        core(sample_start=offset, frequency=1e6, datetime="2024-01-31T12:00:00Z"),
        core(
            sample_start=offset + 60_001, frequency=2e6, datetime="2024-01-31T13:00:09.5+0100"
        ),
    ]
    signals = analyze(write_sigmf(tmp_path, samples.tobytes(), captures, offset=offset)).signals
    assert signals["frequency"] == pytest.approx(
        [991_000, 1_001_234.5, 1_991_000, 2_001_234.5], abs=0.1
    )
    assert signals["sample_start"].tolist() == [0, 0, 60_001, 60_001]
    assert (signals["utc_seconds"] - NOON).tolist() == [0, 0, 9.5, 9.5]


def test_a_capture_that_lacks_the_others_frequency_gets_a_warning(tmp_path):
    captures = [core(sample_start=0, frequency=1e6), core(sample_start=50)]
    with open_recording(write_sigmf(tmp_path, bytes(800), captures)) as recording:
        assert [capture.center_freq for capture in recording.captures] == [1e6, 0]
        assert "only some captures" in "".join(recording.warnings)


def test_lost_samples_end_a_capture(tmp_path, samples):
    captures = [core(sample_start=0), core(sample_start=500, global_index=1000)]
    with open_recording(write_sigmf(tmp_path, samples.tobytes(), captures)) as recording:
        assert [capture.length for capture in recording.captures] == [500, LENGTH - 500]


def test_a_sigmf_file_that_ends_before_a_capture_gets_a_warning(tmp_path, samples):
    captures = [core(sample_start=0), core(sample_start=1 << 60)]
    with pytest.warns(UserWarning, match="is truncated"):
        assert_holds(write_sigmf(tmp_path, samples.tobytes(), captures), samples, 0)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"datatype": "cf16_le"}, "core:datatype .* f32, f64, i16"),
        ({"datatype": "ci16_me"}, "_le or _be"),
        ({"sample_rate": "fast"}, "core:sample_rate"),
        ({"sample_rate": 0}, "core:sample_rate"),
        ({"sample_rate": 5e-324}, "core:sample_rate"),
        ({"num_channels": 1 << 40}, "core:num_channels"),
        ({"trailing_bytes": 1 << 60}, "is truncated"),
        ({"captures": {}}, "an array of objects"),
        ({"captures": [core(sample_start=9), core(sample_start=1)]}, "in order"),
        ({"captures": [core(sample_start=0, header_bytes=-1)]}, "core:header_bytes"),
        ({"captures": [core(sample_start=0, frequency=float("nan"))]}, "core:frequency"),
    ],
)
def test_broken_metadata_names_the_field(tmp_path, fields, words):
    with pytest.raises(ValueError, match=words):
        open_recording(write_sigmf(tmp_path, bytes(800), **fields))


def test_sigmf_needs_both_files_and_metadata_within_64_mib(tmp_path):
    meta, data = write_sigmf(tmp_path, bytes(800)), tmp_path / "a.sigmf-data"
    data.unlink()
    with pytest.raises(ValueError, match=r"a\.sigmf-data does not exist"):
        open_recording(meta)
    data.write_bytes(bytes(800))
    with meta.open("ab") as file:
        file.truncate((64 << 20) + 1)
    with pytest.raises(ValueError, match="is over 64 MiB"):
        open_recording(data)
    meta.unlink()
    with pytest.raises(ValueError, match=r"a\.sigmf-meta does not exist"):
        open_recording(data)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.sigmf-meta", b'{"global": {', "not valid JSON"),
        ("a.sigmf-meta", b"[" * 100_000, "not valid JSON"),
        ("a.sigmf-meta", b"[]", "no global object"),
        ("a.sigmf-meta", b'{"global": {"core:dataset": "../a"}}', "in the same folder"),
        ("a.sigmf", bytes(500), "is no SigMF archive"),
        ("a.wav", wave()[:30], "no data chunk"),
        ("a.wav", wave(riff_chunk(b"data", b"", 4000)), "is truncated"),
        ("a.cs16", wave(riff_chunk(b"data", bytes(400))), "is a WAV file"),
        ("a.cu8", gzip.compress(bytes(500)), "is a gzip file"),
        ("a.cf32", np.random.default_rng(1).bytes(50_000), "NaN and huge values"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_a_broken_or_mislabelled_file_names_the_cause(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=words):
        open_recording(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "part_type", "words"),
    [("a.cs16", "<f4", "looks like float32"), ("a.cs8", "u1", "unsigned, as in cu8")],
)
def test_samples_that_look_like_another_type_get_a_warning(
    tmp_path, samples, name, part_type, words
):
    (tmp_path / name).write_bytes(stored(samples / 4, part_type))
    with open_recording(tmp_path / name) as recording:
        assert words in "".join(recording.warnings)


def test_a_file_that_shrinks_is_an_error(tmp_path):
    (path := tmp_path / "a.cu8").write_bytes(bytes(4000))
    with open_recording(path) as recording:
        path.write_bytes(bytes(100))
        with pytest.raises(RuntimeError, match="has shrunk"):
            recording.source.read(0, 2000)
