#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-3.0-or-later
# Runs the README's Companion line under Xvfb, and waits for the flowgraph's window.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

if [ "${1:-}" != --on-screen ]; then
    install_packages xauth xdotool xvfb
    # Not by exec: as a container's first process, xvfb-run waits for its server for ever.
    xvfb-run --auto-servernum "${BASH_SOURCE[0]}" --on-screen
    exit
fi

cd "$root"
# Companion remembers its open files there.
HOME=$(mktemp -d)
scripts/env gnuradio-companion examples/first_look.grc >"$HOME/log" 2>&1 &
companion=$!
trap 'kill $companion 2>/dev/null || true; cat "$HOME/log"; rm -rf "$HOME"' EXIT

# A failure to start shows a dialog or no window, and neither is named for the file.
if ! timeout 120 xdotool search --sync --onlyvisible --name '^first_look\.grc' >/dev/null; then
    echo "Companion did not open the flowgraph." >&2
    exit 1
fi
echo "Companion opened the flowgraph."
