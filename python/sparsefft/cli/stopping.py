# SPDX-License-Identifier: GPL-3.0-or-later
"""The signals by which a user, a terminal or a service manager ends a scan."""

from __future__ import annotations

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# `timeout` signals the command and then its group, and systemd can add SIGHUP to SIGTERM.
# Signals this close are one request.
_ONE_REQUEST_S = 0.2


class Signalled(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__()
        self.number = number


@contextmanager
def stopped_by_signals(stop: Callable[[], None]) -> Iterator[None]:
    """A first request calls `stop`, and raises Signalled in the end. A second, at once."""
    first_number, first_time = 0, 0.0

    def handle(number: int, _: object) -> None:
        nonlocal first_number, first_time
        if not first_number:
            first_number, first_time = number, time.monotonic()
            stop()
        elif time.monotonic() - first_time > _ONE_REQUEST_S:
            raise Signalled(number)

    # As under nohup, one that is ignored stays so.
    heeded = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    usual = {number: signal.signal(number, handle) for number in heeded}
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
    if first_number:
        raise Signalled(first_number)
