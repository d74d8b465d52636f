# SPDX-License-Identifier: GPL-3.0-or-later
"""Forks, exits and Ctrl-C beside work. What could hang or abort has a process of its own."""

import signal
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from gnuradio import sparsefft

from tests.support.commands import run

PRELUDE = """
import os, signal, threading, time, traceback
import numpy as np
from gnuradio import sparsefft

x = np.exp(2j * np.pi * 0.1 * np.arange(1 << 16)).astype(np.complex64)
make = lambda: sparsefft.MultiGPUSparseFFT(backend="cpu")
engine = make()

def has_line(result):
    return abs(result.frequencies[0] - 0.1) < 1e-4

def in_child(check):
    if (child := os.fork()) == 0:
        signal.alarm(20)
        try:
            os._exit(not check())
        except Exception:
            traceback.print_exc()
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0

def for_ever(work):
    def repeat():
        while True:
            work()
            has_run.set()
    has_run = threading.Event()
    threading.Thread(target=repeat, daemon=True).start()
    has_run.wait()
"""


def script(text):
    run(sys.executable, "-c", PRELUDE + text)


def test_a_child_can_transform_whatever_other_threads_were_doing():
    script("""
sizes = iter(range(5000, 1 << 16))
for_ever(lambda: make().sparse_fft(x[: next(sizes)]))
for_ever(lambda: engine.sparse_fft_batch([x] * 4))
for _ in range(25):
    time.sleep(0.003)
    in_child(lambda: has_line(make().sparse_fft(x[:3000])) and has_line(engine.sparse_fft(x)))
""")


def test_a_child_goes_on_with_a_finished_stream_and_refuses_one_that_holds_samples():
    script("""
stream = sparsefft.ChunkStream(engine, 1 << 14)
feed = lambda: stream.feed(x) + stream.finish()
feed()
in_child(lambda: [one.start >> 14 for one in feed() if has_line(one.result)] == [4, 5, 6, 7])

def is_refused():
    global stream
    try:
        feed()
    except RuntimeError as error:
        del stream
        return "forked" in str(error)

stream.feed(x[:100])
in_child(is_refused)
assert len(feed()) == 4
""")


def test_a_program_can_end_while_daemon_threads_are_in_every_kind_of_call():
    script("""
stream, found = sparsefft.ChunkStream(engine, 1 << 14), sparsefft.analyze(x, sample_rate=1e6)
for_ever(lambda: engine.sparse_fft(x))
for_ever(lambda: make().sparse_fft_batch(x.reshape(4, -1)))
for_ever(lambda: engine.sparse_fft(x.astype(">c8")))
for_ever(lambda: stream.feed(x.astype(complex)))
for_ever(lambda: sparsefft.analyze(x, sample_rate=1e6))
keyed = np.tile(np.append(x, 0 * x), 4) + np.random.default_rng(1).normal(0, 0.01, 1 << 19)
for_ever(lambda: sparsefft.analyze(keyed, sample_rate=1e6, min_burst=30_000))
for_ever(lambda: found.extract(found.signals["id"][0], follow=True))
""")


@contextmanager
def signalled_at_work(handler):
    """After 10 ms of CPU time, however busy the machine is."""
    usual = signal.signal(signal.SIGVTALRM, handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, usual)


@pytest.fixture(scope="module")
def slow_rows():
    """A square wave has so many lines that each row is slow."""
    row = np.sign(np.sin(0.0123 * np.arange(1 << 14))).astype(np.complex64)
    return np.tile(row, (1000, 1))


@pytest.fixture
def engine():
    return sparsefft.MultiGPUSparseFFT(backend="cpu", algorithm="dense", max_devices=1)


def test_ctrl_c_ends_a_batch_and_the_engine_goes_on(engine, slow_rows):
    slow_rows = slow_rows.copy()
    # A batch that got this far would raise ValueError.
    slow_rows[-1] = np.nan
    with signalled_at_work(signal.default_int_handler), pytest.raises(KeyboardInterrupt):
        engine.sparse_fft_batch(slow_rows)
    (times,) = engine.get_performance_stats().values()
    assert len(times) < 256
    assert len(engine.sparse_fft_batch(slow_rows[:2])) == 2


def test_ctrl_c_ends_a_feed_and_loses_no_report(engine, slow_rows):
    stream = sparsefft.ChunkStream(engine, 1 << 14)
    with signalled_at_work(signal.default_int_handler), pytest.raises(KeyboardInterrupt):
        stream.feed(slow_rows.ravel())
    chunks = [report.start >> 14 for report in stream.finish()]
    assert 0 < len(chunks) < len(slow_rows)
    assert chunks == list(range(len(chunks)))


def test_a_handler_that_uses_the_engine_it_interrupts_gets_an_error(engine, slow_rows):
    with (
        signalled_at_work(lambda *_: engine.sparse_fft(slow_rows[0])),
        pytest.raises(RuntimeError, match="signal handler"),
    ):
        engine.sparse_fft_batch(slow_rows)
