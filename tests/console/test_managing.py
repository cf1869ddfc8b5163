"""Signing in, people and models."""

import httpx
import pytest
from playwright.sync_api import expect

from facespace_models import METHODS
from tests.helpers import noise, person_id, start_slow_training

pytestmark = pytest.mark.sqlite

SLY = "</bdi><img src=x onerror=alert(1)>"


def labels(gallery):
    return {person["label"]: person["face_count"] for person in gallery.get("/people")["items"]}


def test_the_files_need_no_key_and_allow_no_other_source(server):
    home = httpx.get(server.url)
    assert "default-src 'none'" in home.headers["content-security-policy"]
    assert httpx.get(f"{server.url}/console/..%2Fsettings.py").status_code == 404


def test_only_an_admin_key_signs_in_and_revoking_it_signs_out(visit, server, gallery):
    weak, bound = (
        server.client.post("/v1/keys", json={"role": role, "gallery": gallery.name}).json()
        for role in ("enrol", "admin")
    )
    console = visit(gallery)
    page = console.page
    console.button("Sign out").click()
    for key, phrase in (("wrøng", "not valid"), (weak["key"], "admin key"), ("no", "not valid")):
        console.field("Admin key").fill(key)
        console.button("Sign in").click()
        expect(page.get_by_role("alert")).to_contain_text(phrase)
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0
    page.goto(server.url)
    console.field("Admin key").fill(f" {bound['key']} ")
    console.button("Sign in").click()
    expect(console.field("Gallery")).to_have_text(gallery.name)
    assert page.evaluate("localStorage.length") == 0
    server.client.delete(f"/v1/keys/{bound['id']}")
    page.get_by_role("link", name="People").click()
    expect(console.field("Admin key")).to_be_visible()


def test_people_are_renamed_merged_and_deleted_and_faces_moved(visit, enrolled):
    enrolled.call("PATCH", f"/people/{person_id(enrolled, 's5')}", json={"metadata": {SLY: SLY}})
    console = visit(enrolled, "people")
    page, title = console.page, console.page.get_by_role("heading", level=1)
    page.get_by_role("link", name="s5 5 faces").click()
    console.button("Rename").click()
    console.field("Name").fill("S6")
    console.button("Rename").click()
    expect(page.get_by_role("alert")).to_contain_text("Someone else has that name")
    console.field("Name").fill(SLY)
    console.button("Rename").click()
    expect(title).to_have_text(SLY)
    expect(console.card("Metadata")).to_contain_text(SLY)

    console.button("Move face").first.click()
    page.get_by_role("radio", name="s10").check()
    console.button("Move").click()
    expect(console.button("Delete face")).to_have_count(4)
    console.button("Delete face").first.click()
    console.button("Delete").click()
    expect(console.button("Delete face")).to_have_count(3)
    console.button("Merge").click()
    console.field("Search").fill("11")
    expect(page.get_by_role("radio")).to_have_count(1)
    page.get_by_role("radio").check()
    console.button("Merge").click()
    expect(title).to_have_text("s11")
    assert labels(enrolled) == {"s6": 5, "s10": 6, "s11": 8}

    console.button("Delete").click()
    page.keyboard.press("Escape")
    assert "s11" in labels(enrolled)
    console.button("Delete").click()
    console.button("Delete").click()
    expect(page.locator(".portrait")).to_have_count(2)
    page.go_back()
    expect(page.get_by_text("This is not here")).to_be_visible()


def test_a_long_list_of_people_loads_only_what_is_scrolled_to(visit, gallery):
    gallery.enrol_all({f"Person {seed}": [noise(seed, (16, 16))] for seed in range(110)})
    page = visit(gallery, "people").page
    portraits = page.locator(".portrait")
    expect(portraits.first.locator("img")).to_be_visible()
    expect(portraits).to_have_count(48)
    expect(portraits.last.locator("img")).to_have_count(0)
    portraits.last.scroll_into_view_if_needed()
    expect(portraits).to_have_count(96)
    page.get_by_role("searchbox").fill("109 person")
    expect(portraits).to_have_text(["Person 1091 face"])


def test_models_are_trained_from_the_form_compared_and_rolled_back(visit, trained):
    first = trained.get()["active_model_id"]
    console = visit(trained, "models")
    page = console.page
    console.button("Train a model").click()
    expect(console.field("Method").locator("option")).to_have_text([*METHODS, "auto"])
    console.field("Method").select_option("kpca")
    console.field("Kernel").select_option("gaussian")
    page.get_by_text("More options").click()
    console.field("Framing").select_option("eyes")
    console.field("Crop").fill("20")
    console.field("Shifts").select_option("false")
    console.button("Train").click()
    expect(page.get_by_role("alert")).to_contain_text("no faces that came with eyes")
    console.field("Framing").select_option("cropped")
    console.button("Train").click()
    expect(page.get_by_text("Training is done: kpca on pixels.")).to_be_visible()
    spec = trained.get("/models")["items"][2]["spec"]
    assert (spec["kernel"], spec["crop"], spec["shifts"]) == ("gaussian", [20, 60], False)

    for method in ("kpca", "rlda"):
        console.field(f"Compare {method} on pixels").check()
    console.button("Compare").click()
    expect(console.card("Comparison").locator("tbody b")).to_have_text(
        ["kpca on pixels", "rlda on pixels"]
    )
    console.button("Roll back").click()
    expect(console.button("Activate")).to_be_visible()
    assert trained.get()["active_model_id"] == first


def test_a_training_shows_its_progress_or_its_failure_and_can_be_cancelled(visit, gallery, orl):
    gallery.enrol_all(orl)
    console = visit(gallery, "people")
    start_slow_training(gallery)
    console.open("Models")
    expect(console.field("Training")).not_to_have_js_property("value", 0)
    console.button("Train a model").click()
    console.field("Method").select_option("pca")
    console.field("Components").fill("500")
    console.button("Train").click()
    expect(console.field("Training")).to_have_count(2)
    console.button("Cancel").last.click()
    expect(console.page.get_by_role("alert")).to_contain_text("components is 500")
    expect(console.button("Train now")).to_be_visible()


def test_the_slider_shows_a_rates_cost_and_applies_it(visit, trained):
    path = f"models/{trained.get()['active_model_id']}"
    console = visit(trained, path)
    expect(console.card("Mean face and basis").locator("img")).to_have_count(4)
    chart = console.card("Known people and strangers")
    expect(chart).to_contain_text("1 in 100Use")
    for _ in range(3):
        chart.get_by_role("slider").press("ArrowLeft")
    [cost] = [
        r for r in trained.get(f"/{path}/distances")["rates"] if r["false_accept_rate"] == 1e-3
    ]
    expect(chart).to_contain_text(f"Known faces named{cost['identification_rate']:.1%}")
    console.button("Use this rate").click()
    expect(console.page.get_by_text("for 1 in 1,000 strangers")).to_be_visible()
    assert trained.get(f"/{path}")["threshold"] == cost["threshold"]


def test_every_view_fits_a_phone_and_follows_the_theme(visit, trained, orl):
    def fits(*ready):
        for selector in ready:
            page.locator(selector).first.wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    long = trained.enrol("W" * 200, orl["s12"][0])["person_id"]
    model = trained.get()["active_model_id"]
    console = visit(
        trained, "identify", viewport={"width": 360, "height": 700}, color_scheme="dark"
    )
    page = console.page
    console.choose(orl["s12"][0].data)
    fits(".probe")
    console.open("Enrol")
    console.choose(orl["s12"][1].data, orl["s12"][2].data)
    fits(".crop img")
    for place, ready in {
        "people": "a.portrait",
        f"people/{long}": ".foot",
        "models": "table",
        f"models/{model}": ".basis, .histogram svg",
    }.items():
        page.goto(f"{console.address}/{place}")
        fits(ready)
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 16, 21)")
    console.button("Switch theme").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")
