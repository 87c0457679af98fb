"""The report of an experiment."""

import itertools
import math
import wave

import pytest
from playwright.sync_api import expect

from simulator.report.html.report import write_report
from tests.support.browser import colliding_labels, go_back, played_from
from tests.support.experiment_results import comparison, datasheet, hunt

MARKUP = '</script><img src=x onerror="alert(1)">'


def open_report(page, result, folder):
    result.calls[0].recording, result.calls[0].duration_ms = "calls/r-1/recording.wav", 6000
    (folder / "calls/r-1").mkdir(parents=True)
    with wave.open(str(folder / result.calls[0].recording), "wb") as file:
        file.setparams((2, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(4 * 8000 * 6))
    write_report(result, folder)
    page.goto((folder / "report.html").as_uri())


def test_no_trial_hides_another_and_each_plays_its_call_by_mouse_and_by_keyboard(page, tmp_path):
    open_report(page, result := datasheet(), tmp_path)
    trials = sorted(result.probes["endpointing_ms"].points, key=lambda each: each.x)
    expect(page.locator(".point")).to_have_count(len(trials))
    boxes = [each.bounding_box() for each in page.locator(".point circle").all()]
    assert all(math.dist((a["x"], a["y"]), (b["x"], b["y"])) > a["width"] for a, b in itertools.combinations(boxes, 2))

    page.get_by_role("link", name="300 ms: no").click()
    assert played_from(page) == [pytest.approx(trials[0].at_ms / 1000 - 1.5, abs=0.01)]
    expect(page.locator("h1")).to_have_text("endpointing_ms: trying 800 ms call 1")
    go_back(page)
    expect(page.get_by_role("link", name="300 ms: no")).to_be_focused()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator(".player")).to_be_visible()
    assert played_from(page)[1] == pytest.approx(trials[1].at_ms / 1000 - 1.5, abs=0.01)


def test_a_hunts_page_shows_the_agents_words_as_text(page, tmp_path):
    open_report(page, hunt(finding=MARKUP, tool=MARKUP), tmp_path)
    expect(page.get_by_text(MARKUP, exact=True)).to_be_visible()
    expect(page.locator(".band.fail")).to_have_count(1)
    expect(page.locator("main img")).to_have_count(0)


@pytest.mark.parametrize("make", [datasheet, hunt, comparison])
def test_no_labels_collide_on_a_phone(page, tmp_path, make):
    page.set_viewport_size({"width": 390, "height": 844})
    open_report(page, make(), tmp_path)
    assert colliding_labels(page) == []
