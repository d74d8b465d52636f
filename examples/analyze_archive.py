#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Lists the transmissions of a folder of recordings in one CSV file, on a Dask cluster."""

from __future__ import annotations

import argparse
import sys
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from dask.distributed import Client, LocalCluster, as_completed

try:
    from gnuradio import sparsefft
except ImportError:
    import sparsefft


def list_signals(path: Path) -> Any:
    """Runs on a worker. Dask has a task on each core already, so this takes one."""
    with warnings.catch_warnings(record=True) as cautions:
        warnings.simplefilter("always")
        table = sparsefft.analyze(path, max_devices=1).to_pandas()
    table.insert(0, "file", str(path))
    return table, [str(caution.message) for caution in cautions]


def write_signals(client: Any, paths: list[Path], output: Any) -> int:
    """Writes each recording's rows as they come. Returns how many recordings failed."""
    path_of = {client.submit(list_signals, path, pure=False): path for path in paths}
    failures, has_header = 0, False
    for task in as_completed(path_of):
        # With the task goes the cluster's copy of its table.
        path = path_of.pop(task)
        if error := task.exception():
            print(f"{path}: failed: {error}", file=sys.stderr)
            failures += 1
            continue
        table, cautions = task.result()
        for caution in cautions:
            print(f"{path}: {caution}", file=sys.stderr)
        table.to_csv(output, header=not has_header, index=False)
        output.flush()
        has_header = True
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="every worker must have it at this path")
    parser.add_argument("csv", type=Path, help="a new file")
    parser.add_argument("--pattern", default="*.sigmf-meta", help="default: %(default)s")
    parser.add_argument(
        "--scheduler", help="a cluster's address; default: this machine's cores"
    )
    arguments = parser.parse_args()
    paths = sorted(arguments.folder.absolute().rglob(arguments.pattern))
    if not paths:
        parser.error(f"nothing under {arguments.folder} matches {arguments.pattern}")
    if arguments.csv.exists():
        parser.error(f"{arguments.csv} exists already")

    with ExitStack() as resources:
        cluster = arguments.scheduler or resources.enter_context(
            LocalCluster(host="127.0.0.1", threads_per_worker=1, dashboard_address=None)
        )
        client = resources.enter_context(Client(cluster))
        # A recording's name need not be UTF-8.
        output = resources.enter_context(
            arguments.csv.open("x", encoding="utf-8", errors="backslashreplace", newline="")
        )
        failures = write_signals(client, paths, output)
    print(f"{len(paths) - failures} of {len(paths)} recordings are in {arguments.csv}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
