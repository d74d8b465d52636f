# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest

pytest.register_assert_rewrite("tests.support")


@pytest.fixture
def rng():
    return np.random.default_rng(1)
