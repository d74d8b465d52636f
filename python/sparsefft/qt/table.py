# SPDX-License-Identifier: GPL-3.0-or-later
"""The table of transmissions. NumPy sorts it, and only the rows on screen become text."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from PyQt5.QtCore import QAbstractTableModel, QModelIndex, Qt, pyqtSignal
from PyQt5.QtGui import QColor
from PyQt5.QtWidgets import QHeaderView, QStyledItemDelegate, QTableView

from . import colours
from .frequency_axis import format_hz
from .transmissions import ROW_DTYPE, Rows

CELL_MARGIN_PIXELS = 8
STYLE = f"""
QTableView, QHeaderView {{ border: none; font-size: 9pt; }}
QHeaderView::section {{
    background: {colours.PANEL}; border: none; padding: 3px {CELL_MARGIN_PIXELS}px;
}}
QHeaderView::up-arrow, QHeaderView::down-arrow {{ width: 0; }}
QScrollBar {{ background: {colours.PANEL}; width: 10px; }}
QScrollBar::handle {{ background: {colours.SELECTED_ROW}; min-height: 24px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
"""


def _duration(row: np.void) -> str:
    seconds = row["duration"]
    if row["is_on_air"]:
        return "on air"
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.2f} ms"


def _width(row: np.void) -> str:
    width_hz = row["bandwidth"]
    return format_hz(width_hz, max(width_hz / 100, 0.01)) if width_hz > 0 else "line"


def _number(field: str, pattern: str) -> Callable[[np.void], str]:
    return lambda row: pattern.format(row[field]) if math.isfinite(row[field]) else ""


class Column(NamedTuple):
    heading: str
    characters: int  # Its share of the width.
    field: str
    text: Callable[[np.void], str]


COLUMNS = (
    Column("ID", 6, "id", lambda row: str(row["id"])),
    Column("Start", 11, "start", _number("start", "{:.3f} s")),
    Column("Duration", 10, "duration", _duration),
    Column("Frequency", 16, "frequency", lambda row: format_hz(row["frequency"], 1)),
    Column("Width", 9, "bandwidth", _width),
    Column("Power", 11, "power_db", _number("power_db", "{:.1f} dBFS")),
    Column("SNR", 8, "snr_db", _number("snr_db", "{:.1f} dB")),
    Column("Drift", 13, "drift", _number("drift", "{:+,.1f} Hz/s")),
    Column("Artefact", 9, "artefact", lambda row: str(row["artefact"])),
)
START_COLUMN = 1


class TransmissionModel(QAbstractTableModel):  # type: ignore[misc]
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        self._rows: Rows = np.empty(0, ROW_DTYPE)
        self._order = np.empty(0, int)
        self._column, self._is_descending = START_COLUMN, True

    def row(self, place: int) -> np.void:
        row: np.void = self._rows[self._order[place]]
        return row

    def place_of(self, wanted_id: int | None) -> int:
        """-1 if it is not listed."""
        places = np.flatnonzero(self._rows["id"][self._order] == wanted_id)
        return int(places[0]) if len(places) else -1

    def set_rows(self, rows: Rows) -> None:
        """A reset would lose the scroll position and a click in progress."""
        old, new = len(self._rows), len(rows)
        if new > old:
            self.beginInsertRows(QModelIndex(), old, new - 1)
        elif new < old:
            self.beginRemoveRows(QModelIndex(), new, old - 1)
        self._rows, self._order = rows, self._order_of(rows)
        if new > old:
            self.endInsertRows()
        elif new < old:
            self.endRemoveRows()
        if new:
            self.dataChanged.emit(self.index(0, 0), self.index(new - 1, len(COLUMNS) - 1))

    def sort(self, column: int, order: Any = Qt.AscendingOrder) -> None:
        self._column, self._is_descending = column, order == Qt.DescendingOrder
        self.set_rows(self._rows)

    def rowCount(self, parent: Any = None) -> int:
        return 0 if parent is not None and parent.isValid() else len(self._rows)

    def columnCount(self, parent: Any = None) -> int:
        return len(COLUMNS)

    def data(self, index: Any, role: int = Qt.DisplayRole) -> str | None:
        is_text = role == Qt.DisplayRole
        return COLUMNS[index.column()].text(self.row(index.row())) if is_text else None

    def headerData(self, section: int, side: Any, role: int = Qt.DisplayRole) -> str | None:
        if role != Qt.DisplayRole or side != Qt.Horizontal:
            return None
        arrow = ("▾ " if self._is_descending else "▴ ") if section == self._column else ""
        return arrow + COLUMNS[section].heading

    def _order_of(self, rows: Rows) -> Any:
        """What is unknown comes last either way, and equals come newest first."""
        field = COLUMNS[self._column].field
        keys = rows[field]
        if field == "artefact":
            keys = np.unique(keys, return_inverse=True)[1]
        elif field == "duration":
            keys = np.where(rows["is_on_air"], np.inf, keys)
        return np.lexsort((-rows["start"], keys * (-1.0 if self._is_descending else 1.0)))


class CellPainter(QStyledItemDelegate):  # type: ignore[misc]
    """Qt's own would call into Python seven times for each cell."""

    def paint(self, painter: Any, option: Any, index: Any) -> None:
        table = self.parent()
        row = table.transmissions.row(index.row())
        if int(row["id"]) == table.selected_id:
            painter.fillRect(option.rect, QColor(colours.SELECTED_ROW))
        colour = colours.SIGNAL if row["is_on_air"] else colours.MEAN
        font = option.font
        font.setItalic(bool(row["artefact"]))
        painter.setFont(font)
        painter.setPen(QColor(colours.ARTEFACT if row["artefact"] else colour))
        room = option.rect.adjusted(0, 0, -CELL_MARGIN_PIXELS, 0)
        # Cut off at the left, a number would pass for another.
        text = COLUMNS[index.column()].text(row)
        text = option.fontMetrics.elidedText(text, Qt.ElideRight, room.width())
        painter.drawText(room, Qt.AlignRight | Qt.AlignVCenter, text)


class TransmissionTable(QTableView):  # type: ignore[misc]
    """The selection is an id, so it stays with its transmission as the rows move."""

    selected = pyqtSignal()
    chosen = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.selected_id: int | None = None
        self.transmissions = TransmissionModel(self)
        self.setModel(self.transmissions)
        self.setItemDelegate(CellPainter(self))
        self.setStyleSheet(STYLE)
        self.ensurePolished()
        self.setShowGrid(False)
        self.setSelectionMode(self.NoSelection)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignRight | Qt.AlignVCenter)
        header.setSectionResizeMode(QHeaderView.Fixed)
        header.setSortIndicator(START_COLUMN, Qt.DescendingOrder)
        self.setSortingEnabled(True)
        self.clicked.connect(self._choose_clicked)

    def select(self, row: np.void) -> None:
        self.selected_id = int(row["id"])
        if (place := self.transmissions.place_of(self.selected_id)) >= 0:
            self.scrollTo(self.transmissions.index(place, 0))
        self.viewport().update()
        self.selected.emit()

    def resizeEvent(self, event: Any) -> None:
        pixels = self.viewport().width() / sum(column.characters for column in COLUMNS)
        for index, column in enumerate(COLUMNS):
            self.setColumnWidth(index, int(column.characters * pixels))
        super().resizeEvent(event)

    def keyPressEvent(self, event: Any) -> None:
        model = self.transmissions
        place = model.place_of(self.selected_id)
        if event.key() in (Qt.Key_Up, Qt.Key_Down) and model.rowCount():
            place += 1 if event.key() == Qt.Key_Down else -1
            self.select(model.row(min(max(place, 0), model.rowCount() - 1)))
        elif event.key() in (Qt.Key_Return, Qt.Key_Enter) and place >= 0:
            self.chosen.emit(model.row(place))
        else:
            super().keyPressEvent(event)

    def _choose_clicked(self, index: Any) -> None:
        self.chosen.emit(self.transmissions.row(index.row()))
