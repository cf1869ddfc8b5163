import json
import subprocess
import sys

import pytest

from benchmarks.server import Server
from tests.helpers import noise, write_folder


def as_json(server, *arguments):
    result = server.run(*arguments, "--json")
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


def test_the_main_job_from_the_command_line(tmp_path, database, orl):
    labels = ("s5", "s6", "s10", "s11")
    write_folder(tmp_path / "people", {label: orl[label][:5] for label in labels})
    write_folder(tmp_path / "probes", {label: orl[label][7:8] for label in ("s6", "s35")})
    with Server(tmp_path, **database) as server:
        assert server.client.get("/console/main.js").is_success
        assert server.run("import", "people", "--cropped").returncode == 0
        assert "active  rlda" in server.run("train", "--method", "rlda").stdout
        table = server.run("identify", "probes", "--cropped").stdout.splitlines()
        assert [row.split()[1] for row in table] == ["Name", "s6", "(stranger)"]
        before = as_json(server, "identify", "probes", "--cropped")

        assert server.run("export").returncode == 0
        assert (tmp_path / "default.zip").stat().st_mode & 0o077 == 0
        assert "--force" in server.run("export").stderr
        (tmp_path / "cut.zip").write_bytes((tmp_path / "default.zip").read_bytes()[:-200])
        for target in ([], ["--gallery", "default"]):
            refused = server.run("restore", "cut.zip", "--replace", *target)
            assert (refused.returncode, "Nothing was changed" in refused.stderr) == (1, True)
        server.client.delete("/v1/galleries/default")
        assert as_json(server, "restore", "default.zip")["faces"] == 20
        assert as_json(server, "identify", "probes", "--cropped") == before
    assert "No Facespace server answers" in server.run("people").stderr


@pytest.mark.sqlite
def test_training_options_reach_the_server_and_models_roll_back(server, trained):
    at = "--gallery", trained.name
    options = "-o", "crop=20,24", "-o", "kernel=gaussian", "--components", 5
    spec = as_json(server, "train", *at, "-m", "kpca", *options)["spec"]
    assert (spec["crop"], spec["kernel"], spec["components"]) == ([20, 24], "gaussian", 5)
    typo = server.run("train", *at, "-o", "shrinkge=0.5")
    assert (typo.returncode, "Unknown field: shrinkge" in typo.stderr) == (1, True)
    older = as_json(server, "models", *at)[1]
    assert as_json(server, "models", *at, "activate", older["id"])["active"]

    table = server.run("evaluate", *at, "-m", "pca", "-m", "rlda", "--splits", 1).stdout
    assert [row.split()[0] for row in table.splitlines()[:3]] == ["Method", "pca", "rlda"]
    assert as_json(server, "evaluate", *at, "--splits", 1)["specs"] == [older["spec"]]


def test_people_are_managed_by_label_and_a_label_cannot_steer_the_terminal(server, gallery):
    at, sly = ("-g", gallery.name), "[red]\x1b]0;x\x07\nBo"
    gallery.enrol_all({"Ada": [noise(0)], "Eve": [noise(1)], sly: [noise(2)]})
    table = server.run("people", *at).stdout.splitlines()
    assert table[3].startswith("[red]\\x1b]0;x\\x07\\nBo ")
    assert as_json(server, "people", "rename", "ADA", "Åda", *at)["label"] == "Åda"
    assert as_json(server, "people", "merge", "eve", "åda", *at)["face_count"] == 2
    assert server.run("people", "delete", "åda", *at).returncode == 1  # nobody confirmed
    assert server.run("people", *at, "delete", "åda", "--yes").returncode == 0
    assert [person["label"] for person in as_json(server, "people", "list", *at)] == [sly]


def test_a_key_works_until_it_is_revoked(tmp_path, server, trained, orl):
    (tmp_path / "face").write_bytes(orl["s5"][0].data)
    (tmp_path / "text").write_text("No photo")
    key = server.run("keys", "create", "door", "-g", trained.name).stdout.strip()
    probe = "identify", tmp_path / "face", tmp_path / "text", "--cropped", "-g", trained.name
    result = server.run(*probe, "--json", FACESPACE_API_KEY=key)
    named, refused = json.loads(result.stdout)
    assert (named["faces"][0]["label"], refused["error"]["code"]) == ("s5", "not_an_image")
    assert result.returncode == 1
    server.run("keys", "revoke", as_json(server, "keys")[-1]["id"])
    assert "valid key" in server.run(*probe, FACESPACE_API_KEY=key).stderr


def test_the_client_commands_load_none_of_the_service():
    check = "import sys, facespace.cli; print({'numpy', 'cv2', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
