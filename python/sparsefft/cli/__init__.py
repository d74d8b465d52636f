# SPDX-License-Identifier: GPL-3.0-or-later
"""The gr_sparsefft command. Its flags and output are stable; these modules are private."""
