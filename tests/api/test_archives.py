import json
import threading
from io import BytesIO
from zipfile import ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.server import Gallery, Server, eventually
from facespace.services import archives
from facespace_models import METHODS
from tests.helpers import (
    assert_problem,
    cleaned,
    clicked,
    contents,
    noise,
    person_id,
    start_slow_training,
)


def export(gallery):
    return gallery.call("GET", "/export").raise_for_status().content


def restore(gallery, archive, **query):
    return gallery.call("POST", "/restore", content=archive, params=query)


def verdicts(gallery, photos):
    """Without ids, which a copy beside its original cannot share."""
    answers = [gallery.identify(photo) for photo in photos]
    return [
        (a["label"], a["threshold"], [(c["label"], c["distance"]) for c in a["candidates"]])
        for a in answers
    ]


def resealed(archive, change):
    """An archive whose checksum is right, though `change` has edited its members."""
    with ZipFile(BytesIO(archive)) as old:
        members = {name: old.read(name) for name in old.namelist()}
    change(members)
    file = BytesIO()
    with archives.writing(file) as new:
        for name, data in members.items():
            new.writestr(name, data)
    return file.getvalue()


@pytest.fixture(scope="module")
def original(server, orl):
    gallery = server.new_gallery()
    gallery.enrol_all({label: orl[label][:3] for label in ("s5", "s6", "s10")})
    gallery.train(method="rlda", crop=[16, 16])
    return gallery, export(gallery)


def test_another_server_gives_the_same_replies_with_every_model(tmp_path, enrolled, orl):
    enrolled.call("PUT", json={"false_accept_rate": 0.02, "min_face_size": 30})
    enrolled.enrol("Åsa / <b>", clicked(orl["s12"][0]), metadata='{"badge": [1.5, null, "é"]}')
    for method in METHODS:
        enrolled.train(method=method, framing="cropped", crop=[20, 24])
    enrolled.enrol("s16", orl["s16"][0])
    probes = [orl[label][7] for label in ("s5", "s16", "s35")]
    with Server(tmp_path) as other:
        copy = Gallery(other, "copy")
        assert restore(copy, export(enrolled)).json()["faces"] == 22
        assert contents(copy)[1:] == contents(enrolled)[1:]
        for model in enrolled.get("/models")["items"][:0:-1]:
            path = f"/models/{model['id']}"
            replies = []
            for gallery in (enrolled, copy):
                replies.append([gallery.send("/identify", photo).json() for photo in probes])
                replies[-1].append(gallery.get(f"{path}/distances"))
                gallery.call("PATCH", path, json={"active": True})
            assert replies[0] == replies[1]
        assert copy.send("/enroll", orl["s5"][0], label="s5").status_code == 200

        # The restored models still know whom they were fitted on.
        copy.call("DELETE", f"/people/{person_id(copy, 's5')}")
        cleaned(copy)
        assert [model["faces"] for model in copy.get("/models")["items"]] == [None, 16]


def test_a_copy_beside_its_original_gives_the_same_answers_on_embeddings(album, lfw):
    album.enrol_all({str(number): photos[:2] for number, photos in enumerate(lfw[:6])})
    copy = album.server.new_gallery()
    restore(copy, export(album)).raise_for_status()
    probes = [photos[5] for photos in lfw[3:9]]
    assert verdicts(copy, probes) == verdicts(album, probes)
    assert person_id(copy, "0") != person_id(album, "0")


def test_faces_from_a_server_without_weights_get_their_embeddings(enrolled, album, orl):
    enrolled.enrol("noise", noise(0))
    restore(album, export(enrolled)).raise_for_status()
    eventually(lambda: album.get("/faces", label="noise")["items"][0]["low_quality"])
    assert album.identify(orl["s6"][7])["label"] == "s6"


def test_only_replace_erases_what_a_gallery_holds(original, trained, orl):
    source, archive = original
    key = trained.server.client.post("/v1/keys", json={"gallery": trained.name}).json()["key"]
    before = contents(trained)
    assert_problem(restore(trained, archive), 409, "gallery_not_empty", "replace")
    assert contents(trained) == before

    with trained.server.twin() as second:
        reader = Gallery(second, trained.name)
        assert reader.identify(orl["s11"][0])["label"] == "s11"
        for _ in range(2):  # the second time, it has the ids that the other process knows
            restore(trained, archive, replace=True).raise_for_status()
            reader.server.client.headers["Authorization"] = f"Bearer {key}"
            assert reader.identify(orl["s11"][0])["label"] is None
    probes = [photos[7] for photos in orl.values()]
    assert verdicts(trained, probes) == verdicts(source, probes)


@given(st.data())
def test_any_changed_or_missing_byte_is_refused_and_changes_nothing(original, data):
    gallery, archive = original
    near_an_end = st.integers(0, 200) | st.integers(len(archive) - 400, len(archive) - 1)
    at = data.draw(near_an_end | st.integers(0, len(archive) - 1))
    flipped = archive[:at] + bytes([archive[at] ^ data.draw(st.integers(1, 255))])
    damaged = data.draw(
        st.sampled_from([flipped + archive[at + 1 :], archive[:at], archive + b" "])
    )
    before = gallery.get()
    assert_problem(restore(gallery, damaged, replace=True), 422, "damaged_archive")
    assert gallery.get() == before


def replacing(member, old, new):
    def change(members):
        name = next(name for name in members if member in name)
        assert old in members[name]
        members[name] = members[name].replace(old, new, 1)

    return change


@pytest.mark.parametrize(
    "change",
    [
        lambda members: members.pop("people.jsonl"),
        lambda members: members.popitem(),
        replacing("crops/", b"IDAT", b"IDAX"),
        replacing("people.jsonl", b'"s6"', b'"S5"'),
        replacing("faces.jsonl", b"image/png", b"text/html"),
        replacing("faces.jsonl", b'"located":"cropped"', b'"located":"eyes"'),
        replacing("faces.jsonl", b'2.0":"', b'2.0":"AAAA'),
        replacing("manifest.json", b'"faces":9,"active', b'"faces":8,"active'),
        replacing("manifest.json", b'"rlda"', b'"other"'),
        replacing("manifest.json", b"[16,16]", b"[16000,16000]"),
        replacing("basis.npy", b"(256, 2)", b"(128, 4)"),
        replacing("basis.npy", b"'<f8'", b"'|O' "),
        replacing("distances.right.npy", b"NUMPY", b"NUMPX"),
    ],
)
def test_unusable_content_is_refused_though_its_checksum_is_right(server, original, change):
    target = Gallery(server, "never-made")
    assert_problem(restore(target, resealed(original[1], change)), 422, "damaged_archive")
    assert target.call("GET").status_code == 404


def test_an_archive_of_a_later_format_is_refused_by_name(gallery, original):
    later = resealed(original[1], replacing("manifest.json", b'"version":1', b'"version":2'))
    assert_problem(restore(gallery, later), 422, "unknown_archive_version", "Upgrade")
    assert restore(gallery, resealed(original[1], lambda _: None)).is_success


def test_an_archive_is_consistent_while_others_write(server, enrolled):
    def churn():
        for seed in range(10_000):
            face = enrolled.enrol(f"passing {seed}", noise(seed))
            if seed % 2:
                enrolled.call("DELETE", f"/people/{face['person_id']}")
            if enough.is_set():
                return

    enough, copy, sizes = threading.Event(), server.new_gallery(), set()
    writer = threading.Thread(target=churn)
    writer.start()
    try:
        while len(sizes) < 8:
            assert writer.is_alive()
            restored = restore(copy, export(enrolled), replace=True).raise_for_status().json()
            assert restored["faces"] - restored["people"] == 16
            sizes.add(restored["faces"])
    finally:
        enough.set()
        writer.join()


def test_a_model_that_awaits_its_cleaning_leaves_only_its_spec(server, gallery, orl):
    gallery.enrol_all({label: photos[:4] for label, photos in orl.items()})
    gallery.train(method="pca")
    gallery.train(method="kpca")
    slow = start_slow_training(gallery)  # the cleaning has to queue behind it
    gallery.call("DELETE", f"/people/{person_id(gallery, 's5')}")
    archive = export(gallery)
    gallery.call("DELETE", slow)
    with ZipFile(BytesIO(archive)) as members:
        assert not [name for name in members.namelist() if name.startswith("models/")]
        models = json.loads(members.read("manifest.json"))["models"]
    assert [model["status"] for model in models] == ["builtin", "training"]

    copy = server.new_gallery()
    restore(copy, archive).raise_for_status()
    eventually(lambda: copy.get("/models")["items"][1]["active"])
    cleaned(gallery)
    probes = [photos[7] for photos in orl.values()]
    assert verdicts(copy, probes) == verdicts(gallery, probes)
