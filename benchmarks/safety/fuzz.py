"""Run Schemathesis over the whole OpenAPI document."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

from benchmarks import datasets
from benchmarks.safety.findings import Finding, none, some
from benchmarks.server import Server

_CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)


def run(
    folder: Path,
    examples: int = 100,
    phases: str = "examples,coverage,fuzzing,stateful",
    **database: str,
) -> list[Finding]:
    with Server(folder, weights_dir=datasets.weights(), **database) as server:
        paths = server.client.get("/openapi.json").json()["paths"].values()
        operations = {each["operationId"] for path in paths for each in path.values()}
        options = [f"--checks={_CHECKS}", f"--max-examples={examples}", f"--phases={phases}"]
        options += ["--seed=0", "--generation-database=none", "--suppress-health-check=all"]
        options += ["--no-shrink", f"--header=Authorization: Bearer {server.key}"]
        env = server.env | {
            "FACESPACE_API_KEY": server.key,
            "SCHEMATHESIS_HOOKS": "benchmarks.safety.steering",
            "PYTHONPATH": os.pathsep.join(sys.path),
            "NO_PROXY": "127.0.0.1",
        }
        command = [Path(sys.executable).with_name("schemathesis"), "run", *options]
        result = subprocess.run(
            [*command, f"{server.url}/openapi.json"],
            env=env,
            cwd=folder,
            capture_output=True,
            text=True,
        )
    if result.returncode:
        print(result.stdout, result.stderr, file=sys.stderr)
    replies = [line.split() for line in (folder / "replies").read_text().splitlines()]
    statuses = Counter(int(status) for _, status in replies)
    succeeded = {name for name, status in replies if status < "300"}
    return [
        Finding("Operations", len(operations)),
        some("Requests", len(replies)),
        Finding("Replies by status", dict(sorted(statuses.items()))),
        none("Operations not called", len(operations - {name for name, _ in replies})),
        Finding("Operations that never succeeded", sorted(operations - succeeded) or 0),
        none("Schemathesis's exit status", result.returncode),
        none("Exceptions in the log", len(server.faults())),
    ]
