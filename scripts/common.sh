# SPDX-License-Identifier: GPL-3.0-or-later
# Shared by the other scripts, which source it.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${SPARSEFFT_BUILD_DIR:-$root/build}

# gnuradio-dev brings GNU Radio, Boost and VOLK, whose package names differ by release.
# Companion needs GTK's bindings, which GNU Radio's package does not depend on.
packages=(g++ cmake ninja-build pkg-config gnuradio-dev libfftw3-dev libcppunit-dev
          libboost-context-dev nlohmann-json3-dev pybind11-dev python3-dev python3-numpy python3-soundfile
          python3-matplotlib python3-pyqtgraph python3-tqdm python3-pytest libsoapysdr-dev
          gir1.2-gtk-3.0)

# Installs whichever of the named Debian packages are missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This system has no apt. If the build fails, install its equivalents of:" >&2
        echo "    $*" >&2
        return
    fi

    local package missing=()
    for package in "$@"; do
        if [ "$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null)" != installed ]; then
            missing+=("$package")
        fi
    done
    if [ ${#missing[@]} -eq 0 ]; then
        return
    fi

    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    if [ "$(id -u)" -ne 0 ]; then
        if ! command -v sudo >/dev/null; then
            echo "Packages are missing, and there is no sudo. As root, run:" >&2
            echo "    apt-get install ${missing[*]}" >&2
            exit 1
        fi
        as_root=(sudo "${as_root[@]}")
    fi
    echo "Installing ${missing[*]}"
    # One broken third-party source must not stop the rest.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Builds the named target, or everything.
build_module() {
    install_packages "${packages[@]}"
    if [ ! -f "$build/build.ninja" ] && [ ! -f "$build/Makefile" ]; then
        # shellcheck disable=SC2086
        cmake -S "$root" -B "$build" -G Ninja ${SPARSEFFT_CMAKE_OPTIONS:-}
    fi
    cmake --build "$build" --parallel "$(nproc)" --target "${1:-all}"
}

# Runs a Python module of this checkout, under the interpreter that GNU Radio uses.
run_module() {
    local python
    python=$(sed -n 's/^PYTHON_EXECUTABLE:[A-Z]*=//p' "$build/CMakeCache.txt")
    PYTHONPATH=$root${PYTHONPATH:+:$PYTHONPATH} "$root/scripts/env" "$python" -m "$@"
}
