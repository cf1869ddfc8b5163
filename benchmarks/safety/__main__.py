"""Run the safety drills at full size, and exit with 1 if one fails. They need Linux."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import datasets
from benchmarks.safety import crowd, disk, erasure, fuzz, growth, kills, limits, outbound
from benchmarks.timing import Table

_PARTS = {
    "kills": kills.run,
    "disk": disk.run,
    "soak": crowd.soak,
    "overload": crowd.overload,
    "erasure": erasure.run,
    "schema": fuzz.run,
    "limits": limits.run,
    "growth": growth.run,
    "outbound": outbound.run,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=_PARTS)
    missed = 0
    for part in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as folder:
            findings = _PARTS[part](Path(folder))
        table = Table(part.capitalize(), "Found")
        for finding in findings:
            table.row(finding.what, finding.value, met=finding.met)
        missed += table.missed
    return 1 if missed else 0


if __name__ == "__main__":
    datasets.run(main)
