# SPDX-License-Identifier: GPL-3.0-or-later
"""The .deb files, unopened. scripts/bare-check installs them."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.commands import ROOT, run

BUILD = Path(os.environ["SPARSEFFT_BUILD_DIR"])

pytestmark = pytest.mark.skipif(
    sys.prefix != "/usr" or not shutil.which("dpkg-shlibdeps"), reason="not built for Debian"
)


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    return {path.name.split("_")[0]: path for path in folder.glob("*.deb")}


def dependencies_of(package):
    return run("dpkg-deb", "--field", package, "Depends").stdout.strip().split(", ")


def test_the_module_depends_on_all_that_it_imports_and_links(packages):
    sources = "".join(path.read_text() for path in (ROOT / "python").rglob("*.py"))
    imported = set(
        re.findall(r"^ *(?:from (?=\S+ import )|import )(\w+)", sources, re.MULTILINE)
    )
    # Only to_pandas() needs pandas, and says so.
    foreign = imported - sys.stdlib_module_names - {"gnuradio", "pandas", "pmt"}
    names = {entry.split()[0] for entry in dependencies_of(packages["gr-sparsefft"])}

    assert "numpy" in foreign
    assert names >= {f"python3-{module.lower()}" for module in foreign}
    assert names >= {"gnuradio", "libfftw3-single3", "libfftw3-double3"}


def test_the_plugin_is_a_package_of_its_own(packages):
    if not list(BUILD.glob("lib/libsparsefft-cuda-*.so")):
        pytest.skip("built without nvcc")
    module, plugin = packages["gr-sparsefft"], packages["gr-sparsefft-cuda"]

    assert "libsparsefft-cuda" in run("dpkg-deb", "--contents", plugin).stdout
    assert "libsparsefft-cuda" not in run("dpkg-deb", "--contents", module).stdout
    assert f"gr-sparsefft (= {module.name.split('_')[1]})" in dependencies_of(plugin)
    assert not [entry for entry in dependencies_of(module) if "cufft" in entry]
