"""A private PostgreSQL server on loopback, from the programs that are installed."""

import os
import secrets
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

from benchmarks.datasets import MissingDataError
from benchmarks.server import free_port

# PostgreSQL refuses to run as root.
_USER = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None


class Cluster:
    def __init__(self, programs: Path, folder: Path) -> None:
        self._programs, self._folder, self._port = programs, folder, free_port()
        self._password = secrets.token_hex(16)
        (folder / "password").write_text(self._password)
        if _USER:
            shutil.chown(folder, _USER)
        access = ["--username=facespace", "--pwfile=password", "--auth=scram-sha-256"]
        self._run("initdb", *access, "--encoding=UTF8", "--locale=C", "--no-sync")

    def url(self, database: str) -> str:
        return f"postgresql://facespace:{self._password}@127.0.0.1:{self._port}/{database}"

    def sql(self, url: str, statement: str) -> None:
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self, options: str = "") -> str:
        name = f"faces_{uuid.uuid4().hex}"
        self.sql(self.url("postgres"), f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def start(self) -> None:
        options = f"-p {self._port} -c listen_addresses=127.0.0.1 -c unix_socket_directories="
        self._run("pg_ctl", "start", "--log=log", "--timeout=600", f"--options={options}")

    def stop(self) -> None:
        """As a crash would, with no checkpoint."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def _run(self, program: str, *arguments: str) -> None:
        subprocess.run(
            [self._programs / program, "--pgdata=data", *arguments],
            cwd=self._folder,
            user=_USER,
            stdout=subprocess.DEVNULL,
            check=True,
        )


def settings(cluster: Cluster | None) -> dict[str, str]:
    """For servers that share a new database. With no cluster they keep to SQLite."""
    if cluster is None:
        return {}
    return {"database_url": cluster.new_database(), "api_key": secrets.token_hex(16)}


@contextmanager
def cluster() -> Iterator[Cluster]:
    on_debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not (initdb := shutil.which("initdb") or next(reversed(on_debian), None)):
        raise MissingDataError("PostgreSQL is not installed: there is no initdb on PATH")
    with tempfile.TemporaryDirectory() as folder:
        running = Cluster(Path(initdb).parent, Path(folder))
        running.start()
        try:
            yield running
        finally:
            running.stop()
