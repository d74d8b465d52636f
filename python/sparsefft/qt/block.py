# SPDX-License-Identifier: GPL-3.0-or-later
"""The display as a GNU Radio block: its ports and setters."""

from __future__ import annotations

import threading
from collections import deque
from dataclasses import replace
from typing import Any

import pmt
from gnuradio import gr
from PyQt5.QtCore import QThread
from PyQt5.QtWidgets import QApplication

from .inbox import Inbox
from .picture import Picture, read_picture
from .settings import Range, Settings
from .transmissions import MOST_KEPT, Transmissions, read_event
from .widget import DisplayWidget

SPECTRUM = pmt.intern("spectrum")
EVENTS = pmt.intern("events")
FREQ = pmt.intern("freq")
# Of a backlog, only the newest get even the inbox's glance, so that it always clears.
MOST_GLANCED_AT = 4096
# The same for events. It is enough to fill the list, at two for each transmission.
MOST_EVENTS_READ = 2 * MOST_KEPT
# The handler returns after this many at the latest, so that the flowgraph can stop.
MOST_DRAINED = 1 << 18
LONGEST_WARNING = 200


class display(gr.basic_block):  # type: ignore[misc]
    """Shows `spectrum` and `events` messages, and sends a `freq` message on a click.

    Make it in the Qt thread, and put `widget()` in a window. The setters suit any thread.
    """

    def __init__(
        self,
        title: str = "",
        *,
        real_input: bool = False,
        click_sends: str = "frequency",
        frequency_range: Range | None = None,
        level_range_db: Range | None = None,
        history_seconds: float = 20.0,
        update_seconds: float = 0.1,
    ) -> None:
        settings = Settings(
            title,
            real_input,
            click_sends,
            frequency_range,
            level_range_db,
            history_seconds,
            update_seconds,
        )
        application = QApplication.instance()
        # Qt would abort the process.
        if not isinstance(application, QApplication):
            raise RuntimeError("the display needs a QApplication: in GRC, generate a QT GUI")
        if QThread.currentThread() is not application.thread():
            raise RuntimeError("the display must be made in the QApplication's thread")

        super().__init__(name="display", in_sig=None, out_sig=None)
        self._settings = settings
        self._settings_lock = threading.Lock()
        self._inbox = Inbox()
        self._transmissions = Transmissions()
        self._in_trouble: set[str] = set()
        self._widget = DisplayWidget(
            self.settings, self._take_pictures, self._transmissions, self._send_click
        )
        self.message_port_register_in(SPECTRUM)
        self.message_port_register_in(EVENTS)
        self.message_port_register_out(FREQ)
        self.set_msg_handler(SPECTRUM, self._receive_spectra)
        self.set_msg_handler(EVENTS, self._receive_events)

    def widget(self) -> DisplayWidget:
        return self._widget

    def settings(self) -> Settings:
        return self._settings

    def set_title(self, title: str) -> None:
        self._change(title=title)

    def set_click_sends(self, click_sends: str) -> None:
        self._change(click_sends=click_sends)

    def set_frequency_range(self, frequency_range: Range | None) -> None:
        self._change(frequency_range=frequency_range)

    def set_level_range_db(self, level_range_db: Range | None) -> None:
        self._change(level_range_db=level_range_db)

    def set_history_seconds(self, history_seconds: float) -> None:
        self._change(history_seconds=history_seconds)

    def set_update_seconds(self, update_seconds: float) -> None:
        self._change(update_seconds=update_seconds)

    def _change(self, **changes: Any) -> None:
        with self._settings_lock:
            self._settings = replace(self._settings, **changes)

    def _drain(self, port: Any, message: Any, most: int) -> tuple[deque[Any], int]:
        """The newest messages of the port's queue, and how many came before them."""
        # Each call waits for Python's lock while Qt draws, so one call empties the queue.
        backlog, count = deque([message], maxlen=most), 1
        take_next = self.gateway.delete_head_nowait
        while count < MOST_DRAINED and (message := take_next(port)) is not None:
            backlog.append(message)
            count += 1
        return backlog, count - len(backlog)

    def _receive_spectra(self, first: Any) -> None:
        for message in self._drain(SPECTRUM, first, MOST_GLANCED_AT)[0]:
            self._inbox.put(message)

    def _receive_events(self, first: Any) -> None:
        backlog, skipped = self._drain(EVENTS, first, MOST_EVENTS_READ)
        if skipped:
            self._transmissions.forget_those_on_air()
        self._warn_once("events that came too fast", str(skipped) if skipped else None)
        problem = None
        for message in backlog:
            try:
                self._transmissions.put(read_event(message))
            except ValueError as error:
                problem = str(error)
        self._warn_once("an event", problem)

    def _take_pictures(self) -> list[Picture]:
        pictures, problem = [], None
        for message in self._inbox.take():
            try:
                pictures.append(read_picture(message, self._settings.real_input))
            except ValueError as error:
                problem = str(error)
        if problem or pictures:
            self._warn_once("a message", problem)
        return pictures

    def _warn_once(self, ignored: str, problem: str | None) -> None:
        """Warns of the first problem of a run, which None ends."""
        if problem is None:
            self._in_trouble.discard(ignored)
        elif ignored not in self._in_trouble:
            self._in_trouble.add(ignored)
            self.logger.warn(f"ignoring {ignored}: {problem[:LONGEST_WARNING]}")

    def _send_click(self, frequency: float, center_freq: float) -> None:
        choice = self._settings.click_sends
        value = pmt.from_double(frequency - center_freq if choice == "offset" else frequency)
        if choice == "command":
            self.message_port_pub(FREQ, pmt.dict_add(pmt.make_dict(), FREQ, value))
        else:
            self.message_port_pub(FREQ, pmt.cons(FREQ, value))
