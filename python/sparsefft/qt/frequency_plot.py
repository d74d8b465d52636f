# SPDX-License-Identifier: GPL-3.0-or-later
"""What the two plots share: the frequency axis, and what the mouse does on it."""

from __future__ import annotations

from typing import Any

import pyqtgraph as pg
from PyQt5.QtCore import Qt, pyqtSignal

from . import colours
from .frequency_axis import FrequencyAxis

# The same in both plots, so that their frequencies line up.
LEFT_AXIS_PIXELS = 68


class FrequencyView(pg.ViewBox):  # type: ignore[misc]
    """The wheel zooms and a drag pans, along the frequency axis only."""

    clicked = pyqtSignal(float)
    reset = pyqtSignal()

    def __init__(self) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.setMouseEnabled(x=True, y=False)
        self.disableAutoRange()

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        if event.button() == Qt.LeftButton:
            self.left_click(self.mapFromScene(event.scenePos()))
        elif event.button() == Qt.RightButton:
            self.reset.emit()

    def left_click(self, pixel: Any) -> None:
        self.clicked.emit(self.mapToView(pixel).x())


class FrequencyPlot(pg.PlotItem):  # type: ignore[misc]
    def __init__(self, left_label: str, view: FrequencyView) -> None:
        super().__init__(viewBox=view, axisItems={"bottom": FrequencyAxis()}, enableMenu=False)
        self.hideButtons()
        for side in "left", "bottom":
            self.getAxis(side).setTextPen(colours.TEXT)
            self.getAxis(side).enableAutoSIPrefix(False)
        self.getAxis("left").setWidth(LEFT_AXIS_PIXELS)
        self.getAxis("left").setLabel(left_label, color=colours.TEXT)

    def columns(self) -> int:
        return max(1, round(self.vb.width()))
