"""report.html, opened from disk in Chromium."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from simulator.agent.settings import Fault
from simulator.report.html import report
from simulator.runs.results.conclude import conclude
from simulator.runs.results.folder import load_result
from simulator.scoring.records import Finding, Judged, LineEvent, Rung
from tests.support.browser import downloaded_by, played_from, scrolls_sideways
from tests.support.live import ringtest, write_scenario
from tests.support.load import load_run
from tests.support.reports import reported_run
from tests.support.results import call, plan_of
from tests.support.virtual import INTERRUPT, SAY

MARKUP = '</script><img src=x onerror="alert(1)"><b>bold</b> <!-- &amp; \u2028'


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Of four calls, the agent talks over the caller in the last."""
    folder = tmp_path_factory.mktemp("report")
    steps = [SAY, INTERRUPT | {"after": "{{moment}}", "gain_db": "{{level}}"}]
    scenario = [str(write_scenario(folder, {"matrix": {"moment": ["1s", "2s"], "level": [0, -3]}, "steps": steps}))]
    baseline = reported_run(folder / "before", scenario)

    def agent_for(call):
        return {"response_ms": 1200, "faults": frozenset([Fault.IGNORES_INTERRUPTS] * (call.index == 3))}

    reported_run(
        folder / "run", scenario, baseline=baseline, thresholds=["response_latency_ms: med<900"], agent_for=agent_for
    )
    return folder / "run"


@pytest.fixture
def folder(made, tmp_path):
    return shutil.copytree(made, tmp_path / "a folder #1")


def open_report(page, folder):
    page.goto((folder / "report.html").as_uri())
    return load_result(folder, "")


@pytest.mark.parametrize("room", [10**9, 0], ids=["in the file", "beside the recording"])
def test_one_click_on_a_finding_plays_it_from_just_before(page, folder, monkeypatch, room):
    monkeypatch.setattr(report, "_ROOM_FOR_CALLS", room)
    report.write_report(load_result(folder, ""), folder)
    (finding,) = open_report(page, folder).calls[3].findings
    page.get_by_role("link", name=finding.message).click()
    assert played_from(page) == [pytest.approx(finding.at_ms / 1000 - 1.5, abs=0.01)]
    expect(page.locator(".transcript .now").first).to_be_visible()
    expect(page.locator(".command code")).to_contain_text("--seed 7 --var moment=2s --var level=-3")


def test_the_verdict_comes_first_and_every_chart_has_its_figures(page, folder):
    open_report(page, folder)
    expect(page.locator("h1")).to_have_text("Failed")
    expect(page.locator("h2")).to_have_text(
        ["Thresholds", "Findings", "Figures", "Across the matrix", "Against the baseline", "Calls"]
    )
    expect(page.get_by_role("img", name="4 interrupts, 1 never stopped for · T90 is never reached")).to_be_visible()
    expect(page.locator(".share")).to_have_text(["Stops for an interrupt75% of 4"])
    expect(page.locator(".heat a")).to_have_text(["1/1", "1/1", "1/1", "0/1"])
    expect(page.locator("tr", has=page.locator(".badge.worse")).first).to_contain_text("→ 1.2")
    page.get_by_role("link", name="Hear the worst").click()
    assert len(played_from(page)) == 1


def test_an_interval_is_drawn_where_it_was_measured_at_any_zoom_and_the_keys_work(page, folder):
    first = open_report(page, folder).calls[0]
    stop = next(each for each in first.samples if each.metric == "stop_latency_ms")
    page.get_by_role("link", name="call, call 1").focus()
    page.keyboard.press("Enter")
    timeline, spans = page.locator(".timeline"), []
    expect(timeline).to_be_focused()
    for keys in ([], ["ArrowRight"] * round(stop.at_ms / 1000) + ["+", "+"]):
        for key in keys:
            page.keyboard.press(key)
        drawn = page.locator("[data-metric=stop_latency_ms] path").evaluate(
            "path => [path.getBBox().x, path.getBBox().width]"
        )
        start, span = (int(timeline.get_attribute(name)) for name in ("data-from", "data-span"))
        ms_per_pixel = span / timeline.bounding_box()["width"]
        assert [start + drawn[0] * ms_per_pixel, drawn[1] * ms_per_pixel] == pytest.approx(
            [stop.at_ms, stop.value], abs=2
        )
        spans.append(span)
    assert spans[0] / spans[1] == pytest.approx(4, abs=0.01)
    page.keyboard.press("Space")
    assert played_from(page) == [round(stop.at_ms / 1000)]
    expect(timeline).not_to_have_attribute("data-from", str(start))  # it follows the player


def test_markup_stays_text_wherever_it_comes_from(page, folder):
    text = (
        (folder / "result.json").read_text().replace('"call"', json.dumps(MARKUP)).replace('"2s"', json.dumps(MARKUP))
    )
    (folder / "result.json").write_text(text)
    result = load_result(folder, "")
    result.target, result.labels, result.warnings, last = MARKUP, {MARKUP: MARKUP}, [MARKUP], result.calls[3]
    last.agent_speech[0].text = last.events[0].text = last.findings[0].message = MARKUP
    last.sip_ladder = [Rung(at_ms=-5, sent=False, peer=MARKUP, message=MARKUP)]
    last.line_events = [LineEvent(at_ms=0, kind="error", text=MARKUP)]
    last.judged = [Judged(step=0, subject="Is it polite?", answer="fail", reason=MARKUP)]
    report.write_report(result, folder)
    open_report(page, folder)
    assert page.locator("main img, main script").count() == 0
    page.locator("a.finding").click()
    for part in ("h1", ".transcript", ".findings", ".rung", ".command", "[data-label=Reason]"):
        expect(page.locator(part)).to_contain_text(MARKUP[:-2])
    assert (page.locator("main img, main script").count(), page.get_by_text("bold", exact=True).count()) == (0, 0)


@pytest.mark.parametrize(
    "calls", [[], [call("error", counted=False, findings=[Finding(blame="network", at_ms=0, message="Refused.")])]]
)
def test_a_run_with_no_calls_and_a_call_with_no_audio_still_render(page, tmp_path, calls):
    report.write_report(conclude(plan_of(1), calls, error=None if calls else "No such voice."), tmp_path)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("h1")).to_have_text("Could not be completed")
    page.get_by_text("Refused." if calls else "No such voice.").click()
    expect(page.get_by_text("This call has no audio." if calls else "No call has ended.")).to_be_visible()


def test_a_ruling_is_kept_beside_the_finding_exported_and_taken_into_the_result(page, folder, tmp_path):
    before = open_report(page, folder)
    page.locator("a.finding").click()
    page.get_by_role("button", name="Review").click()
    page.get_by_label("Note").fill(MARKUP)
    page.get_by_role("button", name="Overrule").click()
    open_report(page, folder)
    expect(page.locator("a.finding .tag")).to_have_text("overruled")
    (tmp_path / "rulings.json").write_text(downloaded_by(page.get_by_role("button", name="Export rulings")))
    assert ringtest("report", folder, "--rulings", tmp_path / "rulings.json", "--no-open").returncode == 0
    after = load_result(folder, "")
    assert [(each.decision, each.note) for each in after.calls[3].rulings] == [("overruled", MARKUP)]
    assert (after.verdict, after.calls[3].findings) == ("fail", before.calls[3].findings)


def test_two_tabs_keep_each_others_rulings(page, folder):
    result = load_result(folder, "")
    ruled = result.calls[2:]
    ruled[0].findings = ruled[1].findings
    report.write_report(result, folder)
    tabs = [page, page.context.new_page()]
    for tab, each in zip(tabs, ruled, strict=True):
        tab.goto(f"{(folder / 'report.html').as_uri()}#/calls/{each.id}")
    for tab in tabs:
        tab.get_by_role("button", name="Review").first.click()
        tab.get_by_role("button", name="Confirm").click()
    for tab in tabs:
        tab.reload()
        expect(tab.locator(".review .tag")).to_have_text("confirmed")


def test_it_follows_the_systems_theme_until_the_reader_chooses(page, folder):
    def is_dark():
        return int(re.findall(r"\d+", page.evaluate("() => getComputedStyle(document.body).backgroundColor"))[0]) < 50

    open_report(page, folder)
    assert not is_dark()
    if page.context.browser.browser_type.name == "chromium":  # BiDi cannot set the system's theme
        page.emulate_media(color_scheme="dark")
        assert is_dark()
    was_dark = is_dark()
    page.get_by_role("button", name="Switch between light and dark").click()
    assert is_dark() != was_dark


def test_it_fits_a_phone(page, folder):
    page.set_viewport_size({"width": 360, "height": 700})
    open_report(page, folder)
    assert not scrolls_sideways(page)
    page.locator("a.finding").click()
    expect(page.locator(".timeline")).to_be_visible()
    assert not scrolls_sideways(page)


def test_a_load_run_plots_latency_and_failures_against_calls_at_once_and_names_the_knee(page, tmp_path):
    result = load_run(lambda calls: 700 if calls <= 30 else 1100, lambda calls: "fail" if calls > 45 else "pass")
    report.write_report(result, tmp_path)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_text("The knee is at 31 to 35 calls at once")).to_be_visible()
    expect(page.get_by_role("img", name="Reply latency, by calls at once").get_by_text("knee")).to_be_visible()
    expect(page.get_by_role("img", name="Failed calls, by calls at once").locator(".bar.fail")).to_have_count(1)
