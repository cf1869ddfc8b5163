import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.compreface_api import Api, name_of
from benchmarks.server import Gallery, Server
from tests.helpers import assert_problem

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.sqlite


def test_the_service_runs_with_the_package_deleted(tmp_path, orl):
    copy = tmp_path / "source" / "facespace"
    shutil.copytree(ROOT / "app/facespace", copy, ignore=shutil.ignore_patterns("compreface"))
    (copy / "api/compreface/__pycache__").mkdir(parents=True)  # as `git rm` leaves it
    shutil.copytree(ROOT / "migrations", copy / "migrations")
    server = Server(tmp_path)
    server.env["PYTHONPATH"] = str(copy.parent)
    with server:
        assert_problem(server.client.get("/api/v1/recognition/subjects"), 404, "not_found")
        assert Gallery(server).enrol("s5", orl["s5"][0])["label"] == "s5"


def test_the_documented_script_brings_photos_over(api, neural_server, ada, bo):
    """Our own routes stand in for CompreFace."""
    api.add("Ada", ada[0])
    api.add("Bo / Ek", bo[0])
    new = neural_server.new_gallery()
    [script] = re.findall("```python\n(.*?)```", (ROOT / "docs/compreface.md").read_text(), re.S)
    env = {"COMPREFACE_URL": f"{neural_server.url}/", "COMPREFACE_KEY": api.key, "no_proxy": "*"}
    command = [sys.executable, "-c", script.replace('"default"', repr(new.name))]
    subprocess.run(command, env=neural_server.env | env, check=True, capture_output=True)
    moved = Api(new)
    assert [name_of(moved.recognize(photos[1])[0]) for photos in (ada, bo)] == ["Ada", "Bo / Ek"]
