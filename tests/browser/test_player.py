"""Listening to a three-minute call."""

import pytest
from playwright.sync_api import expect

from simulator.runs.results.conclude import conclude
from simulator.runs.results.result import Redial
from simulator.scoring.records import Finding
from tests.support.browser import frames, played_from
from tests.support.results import plan_of
from tests.support.shown_calls import dialogue, saved, talked_on

LAPTOP, PHONE, SMALL_PHONE = ({"width": w, "height": h} for w, h in [(1280, 800), (390, 844), (360, 520)])


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    late = Finding(blame="simulator", at_ms=0, message="We were 90 ms late.")
    redial = Redial(id="r-1", decided_by="ran_late", end_reason="caller_hung_up", findings=[late])
    made = dialogue(*[700] * 30, verdict="fail", findings=[talked_on(122_500)], redials=[redial])
    return saved(conclude(plan_of(1), [made]), tmp_path_factory.mktemp("player"))


def play_the_finding(page, address):
    page.goto(address)
    page.get_by_role("link", name="Hear it").click()
    assert played_from(page) == [121]


def seconds(page):
    return page.locator("audio").evaluate("audio => audio.currentTime")


def is_paused(page):
    return page.locator("audio").evaluate("audio => audio.paused")


def play_on_to(page, second):
    """As if that much time had passed: the page is not told that anyone moved the audio."""
    page.locator("audio").evaluate("(audio, second) => { audio.currentTime = second; }", second)
    page.wait_for_function("second => document.querySelector('audio').currentTime > second", arg=second)
    frames(page)


def can_be_seen(locator):
    """Whether its first line is on the screen, with nothing over it."""
    return locator.evaluate(
        """each => {
            const { left, top, width } = each.getBoundingClientRect();
            return each.contains(document.elementFromPoint(left + width / 2, top + 12));
        }"""
    )


def line(page, number):
    return page.locator(".transcript li", has_text=f"QUESTION {number}?")


@pytest.mark.parametrize("size", [LAPTOP, PHONE, SMALL_PHONE], ids=["laptop", "phone", "small phone"])
def test_the_player_stays_in_view_and_the_transcript_follows_it(page, file, size):
    page.set_viewport_size(size)
    play_the_finding(page, file.as_uri())
    pause = page.get_by_role("button", name="Pause")
    for number in (10, 28, 2):
        play_on_to(page, number * 6 + 0.6)
        assert (can_be_seen(line(page, number)), can_be_seen(pause)) == (True, True)
    page.evaluate("() => scrollTo(0, document.body.scrollHeight)")
    frames(page)
    assert can_be_seen(pause)
    assert page.locator(".player").evaluate("each => each.getBoundingClientRect().bottom") <= size["height"] / 2


def test_what_the_reader_has_scrolled_stays_put_until_they_ask_to_follow(page, file):
    page.set_viewport_size(PHONE)
    play_the_finding(page, file.as_uri())
    frames(page)
    page.locator(".transcript").evaluate("list => { list.scrollTop = 0; }")
    play_on_to(page, 150.6)
    assert page.locator(".transcript").evaluate("list => list.scrollTop") == 0
    page.get_by_role("button", name="Follow").click()
    assert page.locator(".transcript").evaluate("list => list.scrollTop") > 1000
    place = page.evaluate("() => { scrollTo(0, document.body.scrollHeight); return scrollY; }")
    play_on_to(page, 30.6)
    assert page.evaluate("() => scrollY") == place


def test_space_pauses_wherever_the_focus_is_and_still_types(page, file, address_of):
    play_the_finding(page, address_of(file))
    for selector in ("main", ".crumbs a", ".transcript button", "button.finding", "summary", "[type=range]"):
        page.locator(selector).first.focus()
        for is_meant_to_pause in (True, False):
            page.keyboard.press("Space")
            assert (is_paused(page), seconds(page) >= 121) == (is_meant_to_pause, True), selector
    expect(page.locator("details[open]")).to_have_count(0)
    page.get_by_role("button", name="Review").click()
    page.keyboard.type("a b")
    expect(page.get_by_label("Note")).to_have_value("a b")
    assert not is_paused(page)


def test_a_drag_of_the_timeline_holds_during_playback(page, file):
    play_the_finding(page, file.as_uri())
    timeline = page.locator(".timeline")
    box = timeline.bounding_box()
    page.mouse.move(box["x"] + 50, box["y"] + 60)
    page.mouse.down()
    page.mouse.move(box["x"] + 1050, box["y"] + 60, steps=3)
    page.mouse.up()
    dragged_to = timeline.get_attribute("data-from")
    play_on_to(page, 160)
    assert (timeline.get_attribute("data-from"), int(dragged_to) < 150_000) == (dragged_to, True)
    page.get_by_role("button", name="Follow").click()
    expect(page.locator(".playhead")).to_be_visible()


def test_a_drag_of_the_slider_holds_and_the_audio_goes_on_from_there(page, file, address_of):
    play_the_finding(page, address_of(file))
    slider = page.get_by_label("Position")
    box = slider.bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.7, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 4, box["y"] + box["height"] / 2, steps=3)
    held_at = float(slider.input_value())
    frames(page, 10)
    assert (float(slider.input_value()), held_at) == (held_at, pytest.approx(45_000, abs=2000))
    page.mouse.up()
    assert (played_from(page)[-1], is_paused(page)) == (pytest.approx(held_at / 1000, abs=0.01), False)


def test_tags_are_explained_in_words_and_a_redial_says_why(page, file):
    page.goto(f"{file.as_uri()}#/calls/r-1")
    expect(line(page, 3).locator(".tag")).to_have_text(["interrupt", "held", "talked on"])
    expect(page.locator(".tag-meanings dt")).to_have_text(["interrupt", "held", "talked on"])
    expect(page.get_by_text("The agent kept its turn")).to_be_visible()
    expect(page.locator(".summary")).to_have_text(
        [
            "Did not stop when interrupted. Was still talking.",
            "Placed again. This machine was too busy to keep time. We were 90 ms late.",
        ]
    )
