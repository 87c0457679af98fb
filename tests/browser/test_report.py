"""A run's page in report.html, from disk, from a static server and in the dashboard."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from simulator.agent.settings import Fault
from simulator.analysis.recordings.sides import AgentChannel
from simulator.report.html import report
from simulator.runs.results.conclude import conclude
from simulator.runs.results.folder import load_result
from simulator.scoring.records import Finding, Judged, LineEvent, Rung
from tests.support import groups, live
from tests.support.browser import colliding_labels, downloaded_by, go_back, played_from, scrolls_sideways
from tests.support.live import ringtest, write_scenario
from tests.support.load import load_run
from tests.support.reports import reported_run
from tests.support.results import call, numbered, plan_of
from tests.support.shown_calls import dialogue, saved, talked_on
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
        return {
            "response_ms": 1200 + 100 * call.index,
            "faults": frozenset([Fault.IGNORES_INTERRUPTS] * (call.index == 3)),
        }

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
def test_one_click_on_a_finding_plays_it_from_just_before(page, folder, address_of, monkeypatch, room):
    monkeypatch.setattr(report, "_ROOM_FOR_CALLS", room)
    report.write_report(load_result(folder, ""), folder)
    (finding,) = load_result(folder, "").calls[3].findings
    page.goto(address_of(folder / "report.html"))
    page.get_by_role("link", name=finding.message).click()
    assert played_from(page) == [pytest.approx(finding.at_ms / 1000 - 1.5, abs=0.01)]
    expect(page.locator(".transcript .now").first).to_be_in_viewport()
    expect(page.locator(".command code")).to_contain_text("--seed 7 --var moment=2s --var level=-3")


def test_a_group_that_is_worse_is_marked_and_leads_to_its_first_miss(page, tmp_path):
    result = groups.run_of(lambda call: {"heard_word_error": float(call.tags["phone"] == "muffled")})
    result.save(tmp_path)
    report.write_report(result, tmp_path)
    open_report(page, tmp_path)
    page.get_by_role("row", name="phone: muffled 4").get_by_role("link", name="worse: 100% (51-100)").click()
    expect(page.locator("main")).to_contain_text("nurse + phone: muffled")
    assert page.url.endswith("t=5000")


def run_of(calls, thresholds=None, baseline=None):
    return conclude(plan_of(len(calls), thresholds, steps=[SAY]), numbered(calls), baseline=baseline)


def slow_run(count=10):
    """Each call passes by itself, and all but the first three are beyond the threshold."""
    latencies = [500, 600, 700, *range(1200, 5000, 50)][:count]
    return run_of(list(map(dialogue, latencies)), {"response_latency_ms": "med<900"})


def green_bars(page):
    return page.locator(".tally i").evaluate_all(
        """all => all.map(each => getComputedStyle(each).backgroundColor.match(/\\d+/g).map(Number))
            .filter(([red, green, blue]) => green > red + 40 && green > blue + 40).length"""
    )


def test_the_causes_come_first_and_the_matrix_before_the_charts(page, folder):
    open_report(page, folder)
    expect(page.locator("h1")).to_have_text("Failed")
    expect(page.locator("section h2")).to_have_text(
        ["Thresholds", "Against the baseline", "Findings", "Across the matrix", "Figures", "Calls"]
    )
    expect(page.locator(".cause", has_text="Was slow to reply")).to_be_in_viewport(ratio=1)
    expect(page.locator(".finding-group h3")).to_contain_text(["Did not stop when interrupted"])
    expect(page.locator(".stats")).to_contain_text("Stops for an interrupt3 of 4")
    expect(page.locator(".heat a")).to_have_text(["0 of 1"] * 4)


def test_a_matrix_cell_opens_at_its_finding(page, folder):
    (finding,) = open_report(page, folder).calls[3].findings
    page.locator(".heat a").last.click()
    assert played_from(page) == [pytest.approx(finding.at_ms / 1000 - 1.5, abs=0.01)]
    expect(page.locator(".findings .chosen")).to_contain_text(finding.message)


def test_the_calls_that_broke_a_threshold_are_marked_everywhere(page, tmp_path, address_of):
    page.goto(address_of(saved(slow_run(), tmp_path)))
    expect(page.locator(".lead")).to_have_text("10 calls: 7 broke a threshold, 3 passed.")
    assert green_bars(page) == 0
    rows = page.locator("section", has=page.get_by_role("heading", name="Calls")).locator(".badge")
    expect(rows).to_have_text(["broke a threshold"] * 7 + ["pass"] * 3)
    page.get_by_label("Verdict").select_option("pass")
    expect(rows).to_have_count(3)
    page.locator(".cause").get_by_role("link", name="Hear the worst").click()
    assert played_from(page) == [0.5]
    expect(page.locator("h1")).to_have_text("broke a threshold test call 10")
    expect(page.locator(".summary")).to_have_text(
        "Was slow to reply. Broke the threshold response_latency_ms: med<900."
    )
    expect(page.locator(".findings .chosen")).to_contain_text("1.50 s")
    expect(page.get_by_role("cell", name="1.5 s ± 156 ms")).to_be_visible()


def test_a_scenario_is_marked_if_the_whole_run_failed_on_its_calls(page, tmp_path):
    result = slow_run()
    result.scenarios.append(result.scenarios[0].model_copy(update={"name": "another"}))
    page.goto(saved(result, tmp_path).as_uri())
    rows = page.locator("section", has=page.get_by_role("heading", name="Scenarios")).locator("tbody tr")
    expect(rows).to_contain_text(["broke a thresholdtest", "passanother"])


def test_only_a_run_that_passed_has_a_green_bar(page, tmp_path):
    for name, rule, greens in [("Passed", "count>=2", 1), ("Failed", "count>=3", 0)]:
        page.goto(
            saved(run_of([dialogue(500), dialogue(500)], {"response_latency_ms": rule}), tmp_path / name).as_uri()
        )
        expect(page.locator("h1")).to_have_text(name)
        assert green_bars(page) == greens
    expect(page.locator(".lead")).to_have_text("2 calls: 2 passed, but the run as a whole did not.")


def test_a_call_whose_audio_was_not_kept_is_not_offered_to_play(page, tmp_path):
    page.goto(saved(slow_run(), tmp_path, without_audio=["r-10"]).as_uri())
    expect(page.locator(".play")).to_have_count(0)
    page.get_by_role("link", name="See the worst (no audio was kept)").first.click()
    expect(page.get_by_text("This call has no audio. It was not kept.")).to_be_visible()
    expect(page.locator(".play")).to_have_count(0)


def test_a_baseline_says_what_got_worse_and_by_how_much_and_plays_it(page, tmp_path):
    before, after = ([dialogue(ms + 10 * number) for number in range(5)] for ms in (600, 1200))
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(saved(run_of(after, baseline=run_of(before)), tmp_path).as_uri())
    expect(page.locator(".lead")).to_have_text("5 calls: 5 worse than the baseline.")
    expect(page.locator(".cause")).to_contain_text("went from 620 ms to 1220 ms (+600 ms)")
    expect(page.locator(".cause")).to_be_in_viewport(ratio=1)
    page.locator(".cause .play").click()
    assert played_from(page) == [0.5]
    expect(page.locator("h1")).to_have_text("worse than baseline test call 5")


@pytest.mark.parametrize("ending", ["unreachable", "rejected", "no_answer"])
def test_an_unreachable_target_gives_the_error_and_what_to_check_and_no_empty_rows(page, tmp_path, ending):
    refused = Finding(blame="network", at_ms=0, message="Nothing listens there.")
    made = call("error", counted=False, decided_by="call_broke", findings=[refused])
    calls = [made.model_copy(update={"end_reason": ending}) for _ in range(3)]
    page.goto(saved(run_of(calls, {"response_latency_ms": "med<900"}), tmp_path).as_uri())
    expect(page.locator(".cause")).to_have_text(re.compile("3 of 3 callsNothing listens there.*What to check.{40}"))
    expect(page.locator("section h2")).to_have_text(["Calls"])
    assert not re.search("no samples|agent's doing", page.locator("main").inner_text())


def test_a_recording_says_which_channel_was_the_agent_and_that_no_threshold_was_set(page, tmp_path):
    result = run_of([dialogue(700).model_copy(update={"end_reason": "recording_ended"})])
    result.agent_channel = AgentChannel(channel="left", reasons=["it speaks first"])
    page.goto(saved(result, tmp_path).as_uri())
    expect(page.locator(".banner .notice")).to_contain_text(
        ["The agent was taken to be on the left-hand channel: it speaks first.", "No threshold was set"]
    )
    expect(page.locator(".stats")).to_have_text("Response latency700 ms 1 sample")
    expect(page.locator("figure")).to_have_count(0)  # each would have one point
    result.agent_channel = AgentChannel(channel="right", reasons=[])
    page.goto(saved(result, tmp_path).as_uri())
    expect(page.locator(".banner .notice").first).to_contain_text("on the right-hand channel, as named")


def test_a_finding_that_follows_from_a_fault_stands_under_it(page, tmp_path):
    following = Finding(blame="agent", at_ms=900, message="Never said Monday.", check="contains", caused_by=0)
    page.goto(saved(run_of([dialogue(700, verdict="fail", findings=[talked_on(500), following])]), tmp_path).as_uri())
    expect(page.locator("a.finding")).to_contain_text(["Was still talking. Because of it: Never said Monday."])
    page.locator("a.finding").click()
    expect(page.locator(".findings > li")).to_have_count(1)
    expect(page.locator(".findings .following")).to_contain_text("Never said Monday.")


def test_back_keeps_filters_open_lists_and_the_place(page, tmp_path, address_of):
    page.goto(address_of(saved(slow_run(24), tmp_path)))
    page.get_by_text("Every metric").click()
    page.get_by_label("Verdict").select_option("broke_threshold")
    page.get_by_label("Find").fill("slow")
    page.get_by_role("button", name="Show more").click()
    link = page.get_by_role("link", name="test, call 24")
    link.scroll_into_view_if_needed()
    place = page.evaluate("() => scrollY")
    for way_back in (lambda: go_back(page), page.get_by_role("link", name="The run").click):
        link.click()
        expect(page.locator(".timeline")).to_be_visible()
        way_back()
        expect(link).to_be_focused()
        assert page.evaluate("() => scrollY") == pytest.approx(place, abs=1) != 0
        expect(page.get_by_label("Verdict")).to_have_value("broke_threshold")
        expect(page.get_by_label("Find")).to_have_value("slow")
        expect(page.get_by_role("cell", name="response_latency_ms", exact=True)).to_be_visible()
    page.reload()
    expect(page.get_by_role("link", name="test, call")).to_have_count(21)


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
    expect(page.locator(".cause")).to_contain_text("Refused." if calls else "No such voice.")
    if calls:
        page.get_by_role("link", name="See the call").click()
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


def test_it_fits_a_phone_and_no_labels_collide(page, folder, tmp_path):
    limits = {"response_latency_ms": ["p(90)<500", "med<450"], "stop_latency_ms": "max<2"}
    crowded = [dialogue(*range(300 + number, 1300, 40)) for number in range(2)]
    crowded[0].samples[0].value = None
    page.set_viewport_size({"width": 390, "height": 844})
    for file in (folder / "report.html", saved(run_of(crowded, limits), tmp_path / "crowded")):
        page.goto(file.as_uri())
        assert (colliding_labels(page), scrolls_sideways(page)) == ([], False)
        page.locator(".cause .play").first.click()
        for key in ("0", "+", "+", "+"):
            page.locator(".timeline").press(key)
            expect(page.locator(".interval").first).to_be_attached()
            assert (colliding_labels(page), scrolls_sideways(page)) == ([], False)


def test_a_load_run_plots_latency_and_failures_against_calls_at_once_and_names_the_knee(page, tmp_path):
    result = load_run(lambda calls: 700 if calls <= 30 else 1100, lambda calls: "fail" if calls > 45 else "pass")
    report.write_report(result, tmp_path)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_text("The knee is at 31 to 35 calls at once")).to_be_visible()
    expect(page.get_by_role("img", name="Reply latency, by calls at once").get_by_text("knee")).to_be_visible()
    expect(page.get_by_role("img", name="Failed calls, by calls at once").locator(".bar.fail")).to_have_count(1)
    page.set_viewport_size({"width": 390, "height": 844})
    assert colliding_labels(page) == []


@pytest.fixture(scope="module")
def served_runs(tmp_path_factory):
    """The addresses of a run that broke a threshold, and of one whose target was down."""
    folder = tmp_path_factory.mktemp("served")
    scenario = live.ONE_LINE | {"thresholds": {"response_latency_ms": "med<100"}, "retries": 5}
    with live.agent(folder, *live.SHORT_AGENT) as agent:
        live.write_config(folder, {"desk": agent.sip, "down": f"ws://127.0.0.1:{live.free_port(live.TCP)}"})
        with live.service(folder) as service:
            ids = [service.start_run(target=target, scenarios=[scenario]) for target in ("desk", "down")]
            yield [f"{service.url}/#/runs/{service.finished_run(each)['id']}" for each in ids]


def test_the_dashboard_shows_the_same_pages_and_they_name_no_flag(page, served_runs):
    def commands_named():
        return re.findall(r"\s--[a-z]+|\b(?:GET|PUT|POST|DELETE)\b|/v1/|/tmp/", page.locator("main").inner_text())

    slow, down = served_runs
    page.goto(down)
    expect(page.locator(".cause")).to_contain_text("Could not reach the agent")
    assert commands_named() == []
    page.goto(slow)
    expect(page.locator(".lead")).to_have_text("1 call: 1 broke a threshold.")
    page.get_by_text("Every metric").click()
    assert commands_named() == []
    page.locator(".cause .play").click()
    assert played_from(page)[0] > 0
    expect(page.locator(".summary").first).to_contain_text("Broke the threshold response_latency_ms: med<100.")
    assert commands_named() == []
    go_back(page)
    expect(page.get_by_role("cell", name="response_latency_ms", exact=True)).to_be_visible()
