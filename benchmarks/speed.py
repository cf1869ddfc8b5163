"""Measure speed and scale over HTTP, and exit with 1 if a target is missed."""

import argparse
from contextlib import nullcontext

from benchmarks import datasets, pixels, postgres, replicas, scale, versus


def main() -> int:
    def sizes() -> int:
        with postgres.cluster() if options.postgres else nullcontext() as cluster:
            return scale.run(options.faces, cluster)

    parts = {"deepface": versus.run, "pixels": pixels.run, "scale": sizes, "replicas": replicas.run}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--faces", nargs="+", type=int, default=scale.SIZES, help="for scale")
    parser.add_argument("--postgres", action="store_true", help="run scale on PostgreSQL")
    options = parser.parse_args()
    return 1 if sum(parts[part]() for part in options.parts) else 0


if __name__ == "__main__":
    datasets.run(main)
