# SPDX-License-Identifier: GPL-3.0-or-later
"""The lower plot: the history as an image, with a column for each pixel, and the boxes."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt5.QtCore import QRectF, pyqtSignal

from .boxes import Boxes
from .frequency_plot import FrequencyPlot, FrequencyView
from .history import History
from .ranges import DEEPEST_DB, fitted_colours_db
from .settings import Range

# Gives more of the colours to low levels, where a band stands a few dB above the floor.
GAMMA = 0.8


class WaterfallView(FrequencyView):
    """A click in a box means its transmission."""

    chosen = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.boxes = Boxes(self)

    def left_click(self, pixel: Any) -> None:
        if (row := self.boxes.row_at(pixel.x(), pixel.y())) is None:
            super().left_click(pixel)
        else:
            self.chosen.emit(row)


class WaterfallPlot(FrequencyPlot):
    def __init__(self) -> None:
        super().__init__("seconds ago", WaterfallView())
        self.vb.invertY()
        self.image = pg.ImageItem(axisOrder="row-major")
        self._colours = pg.colormap.get("inferno").map(np.linspace(0, 1, 256) ** GAMMA)
        self._colours[0] = 0  # Clear, for what was not received.
        self._fitted_db: Range | None = None
        self.vb.addItem(self.image, ignoreBounds=True)

    def draw(self, history: History, view: Range, levels_db: Range | None) -> None:
        image = history.image(view, self.columns())
        self._fitted_db = fitted_colours_db(image, self._fitted_db)
        low_db, high_db = levels_db or self._fitted_db or (-DEEPEST_DB, 0)
        share = (image - low_db) / (high_db - low_db)
        shades = np.fmax((share * 255).clip(1, 255), 0).astype(np.uint8)
        # Qt would skip the rows that it has no pixels for, and a short burst with them.
        rows = min(len(shades), max(1, int(self.vb.height())))
        if rows < len(shades):
            shades = np.maximum.reduceat(shades, np.arange(rows) * len(shades) // rows)
        self.image.setImage(shades, levels=None, autoLevels=False, lut=self._colours)
        self.image.setRect(QRectF(view[0], 0, view[1] - view[0], history.seconds))
        self.vb.setYRange(0, history.seconds, padding=0)
