import json
import unicodedata

from benchmarks.datasets import Photo
from benchmarks.server import Gallery
from tests.helpers import clicked, write_folder


def run(gallery, *arguments, **env):
    result = gallery.server.run("import", *arguments, "--gallery", gallery.name, "--json", **env)
    return result.returncode, json.loads(result.stdout)


def counts(gallery):
    return {person["label"]: person["face_count"] for person in gallery.get("/people")["items"]}


def test_a_folder_as_people_keep_it_is_enrolled_once(tmp_path, server, orl):
    decomposed = unicodedata.normalize("NFD", "José")
    write_folder(
        tmp_path, {decomposed: orl["s5"][:2], "s6": orl["s6"][:2], "s6/2019": orl["s6"][2:3]}
    )
    write_folder(tmp_path, dict.fromkeys([".git", "__MACOSX", "s6/@eaDir"], orl["s10"][:1]))
    for name in (
        "s6/._1.pgm",
        "s6/.DS_Store",
        "s6/Thumbs.db",
        "s6/notes.txt",
        "s6/1.AAE",
        "README",
    ):
        (tmp_path / name).write_text("No photo")
    (tmp_path / "s6/SMILING.JPG").write_bytes(orl["s6"][3].data)
    (tmp_path / "s6/subject.happy").write_bytes(orl["s6"][4].data)
    (tmp_path / "s6/up").symlink_to(tmp_path)
    gallery = Gallery(server, f"new-{tmp_path.name}")

    status, report = run(gallery, tmp_path, "--cropped")
    assert (status, report["enrolled"], report["refused"]) == (0, 7, [])
    assert len(report["passed_over"]) == 3
    status, report = run(gallery, tmp_path, "--cropped")
    assert (status, report["enrolled"], report["already_enrolled"]) == (0, 0, 7)
    assert counts(gallery) == {"José": 2, "s6": 5}


def test_each_refusal_is_listed_and_the_rest_is_enrolled(tmp_path, gallery, orl):
    write_folder(tmp_path, {"s5": [orl["s5"][0], Photo(b"text"), Photo(orl["s5"][1].data[:500])]})
    write_folder(tmp_path, {"staff/s6": orl["s6"][:1], "staff/s10": orl["s10"][:1]})
    (tmp_path / "loose.jpg").write_bytes(orl["s11"][0].data)
    (tmp_path / "s5/gone\x1b[2J.jpg").symlink_to(tmp_path / "nowhere")
    result = gallery.server.run("import", tmp_path, "--cropped", "-g", gallery.name)
    *lines, summary = result.stdout.replace(f"{tmp_path}/", "").splitlines()
    assert {line.split()[1]: line.split()[-1] for line in lines} == {
        "loose.jpg:": "(no_person)",
        "staff:": "(nested_folders)",
        "s5/2.pgm:": "(not_an_image)",
        "s5/3.pgm:": "(damaged_image)",
        "s5/gone\\x1b[2J.jpg:": "(unreadable)",
    }
    assert (result.returncode, counts(gallery)) == (1, {"s5": 1})
    assert summary.endswith("Refused: 5.")
    run(gallery, tmp_path, "--cropped", "--nested")
    assert counts(gallery) == {"s5": 1, "staff": 2}


def test_eyes_come_from_the_table_however_it_names_the_files(tmp_path, gallery, orl):
    folder = write_folder(tmp_path / "people", {"Åsa": orl["s5"][:7], "s6": orl["s6"][:2]})
    write_folder(tmp_path, {"elsewhere": orl["s10"][:1]})
    names = ["A\u030asa/1.pgm", "people/Åsa/2.pgm", "ÅSA\\3.PGM", folder / "Åsa/4.pgm", "5.pgm"]
    names += ["elsewhere/1.pgm", "s6/9.pgm", "Åsa/6.pgm"]
    rows = [f"{name};27;52;63,0;52" for name in names] + [
        "Åsa/6.pgm;1;52;63;52",
        "s6/1.pgm;x;1;2;3",
    ]
    (tmp_path / "eyes.csv").write_text("\n".join(["file;x1;y1;x2;y2", *rows]), "utf-8-sig")
    status, report = run(gallery, folder, "--eyes", tmp_path / "eyes.csv", "--cropped")
    details = sorted(each["detail"] for each in report["refused"])
    assert (status, [detail.split()[1] for detail in details]) == (1, ["10", "11", "8"])
    located = sorted(face["located"] for face in gallery.get("/faces")["items"])
    assert located == ["cropped"] * 2 + ["eyes"] * 5
    for photo in orl["s5"][:5]:
        assert gallery.send("/enroll", clicked(photo), label="Åsa").status_code == 200
    _, report = run(gallery, folder, "--eyes", tmp_path / "eyes.csv")
    assert [each["code"] for each in report["refused"]].count("no_eyes") == 2


def test_a_fault_that_meets_every_photo_is_told_once(tmp_path, gallery, orl):
    write_folder(tmp_path, {"s5": orl["s5"]})
    for env, phrase in (
        ({}, "needs neural network weights"),
        ({"FACESPACE_API_KEY": "wrong"}, "valid key"),
        ({"FACESPACE_URL": "localhost:8000"}, "such as http://"),
    ):
        result = gallery.server.run("import", tmp_path, "-g", gallery.name, **env)
        [line] = result.stderr.splitlines()
        assert (result.returncode, result.stdout, phrase in line) == (1, "", True)


def test_an_enrol_key_imports_everyday_photos(tmp_path, album, lfw):
    write_folder(tmp_path, {"one": lfw[0][:3], "two": [*lfw[1][:3], lfw[0][3]]})
    grant = {"role": "enroll", "gallery": album.name}
    key = album.server.client.post("/v1/keys", json=grant).json()["key"]
    status, report = run(album, tmp_path, "--select", "Center", "--jobs", 1, FACESPACE_API_KEY=key)
    assert (status, counts(album)) == (0, {"one": 3, "two": 4})
    assert [each["file"] for each in report["warnings"]] == [str(tmp_path / "two/4.pgm")]
