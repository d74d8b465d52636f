# SPDX-License-Identifier: GPL-3.0-or-later
"""Measurements beside FFTW and GNU Radio's stock blocks. Run them with scripts/benchmark."""
