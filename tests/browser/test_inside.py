"""The agent's inside, in the report."""

import wave

import pytest
from playwright.sync_api import expect

from simulator.report.html.report import write_report
from simulator.runs.results.conclude import conclude
from simulator.scoring.records import Event, Finding, Sample, StageResult, ToolCallResult
from simulator.tape.inside import Delegation
from tests.support.browser import colliding_labels, scrolls_sideways
from tests.support.results import call, plan_of

LENGTH_MS = 20_000
PARTS = {"endpointing": 200, "stt": 300, "llm": 400, "tool": 1000, "tts": 0, "unexplained": 100}
STAGES = [StageResult(stage="stt", start_ms=3200, end_ms=3500), StageResult(stage="llm", start_ms=3500, end_ms=3900)]


def tool(name, start_ms, end_ms, args=None, source="stand_in", **more):
    return ToolCallResult(name=name, args=args, start_ms=start_ms, end_ms=end_ms, source=source, **more)


def call_with(*tools, heard=None, error=None, stages=(), **fields):
    samples = [
        Sample(metric="response_latency_ms", value=2000, at_ms=3000, step=0, breakdown=PARTS if stages else None)
    ]
    samples += [Sample(metric="heard_word_error", value=error, at_ms=1000, step=0)] * (error is not None)
    made = call(samples=samples, recording="calls/r-1/recording.wav", duration_ms=LENGTH_MS, **fields)
    made.events = [Event(step=0, kind="say", text="Room twenty one, Friday.", start_ms=1000, end_ms=3000)]
    made.events[0].agent_heard, made.tool_calls, made.stages = heard, list(tools), list(stages)
    return made


@pytest.fixture
def show(page, tmp_path):
    (tmp_path / "calls/r-1").mkdir(parents=True)
    with wave.open(str(tmp_path / "calls/r-1/recording.wav"), "wb") as file:
        file.setparams((2, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(LENGTH_MS * 32))

    def show(*calls, at="#/calls/r-1"):
        write_report(conclude(plan_of(len(calls)), calls), tmp_path)
        page.goto((tmp_path / "report.html").as_uri() + at)
        expect(page.locator(".timeline, .banner")).to_be_visible()

    return show


def boxes_of(page, selector):
    """The start and end of each in milliseconds, and its height on the page."""
    expect(page.locator(selector).first).to_be_visible()
    timeline = page.locator(".timeline")
    start, span = (int(timeline.get_attribute(name)) for name in ("data-from", "data-span"))
    scale = span / timeline.bounding_box()["width"]
    boxes = page.locator(selector).evaluate_all("all => all.map(e => e.getBBox()).map(b => [b.x, b.width, b.y])")
    return [(round(start + x * scale), round(start + (x + width) * scale), y) for x, width, y in boxes]


def test_stages_and_tool_calls_lie_on_the_audios_clock_and_overlapping_calls_do_not_hide_each_other(page, show):
    show(call_with(tool("look_up", 3900, 4900), tool("refill", 4000, 9000), stages=STAGES))
    for _ in ("whole", "zoomed"):
        boxes = boxes_of(page, ".work rect")
        assert [box[:2] for box in boxes] == [(3200, 3500), (3500, 3900), (3900, 4900), (4000, 9000)]
        assert len({box[2] for box in boxes}) == 4
        page.keyboard.press("+")


def test_a_click_or_a_key_gives_each_calls_details_even_outside_the_recording(page, show):
    early, late = tool("early", -3000, -2000, source="spans", uncertainty_ms=40), tool(None, 25_000, 26_000)
    failed, endless = tool("look_up", 3900, 4900, {"rx": "605"}, outcome="error"), tool("refill", 9000, None, {})
    show(call_with(early, failed, endless, tool("slow", 19_000, 24_000), late, stages=STAGES))
    details = page.locator(".lane-details > div")
    assert all(0 <= start < end <= LENGTH_MS for start, end, _ in boxes_of(page, ".work rect"))
    page.locator(".work.error rect").click()
    expect(details).to_have_text('look_up {"rx": "605"} failed 1 sTool call 2 of 5, at 0:03.90, from our stand-in')
    assert page.locator("audio").evaluate("audio => audio.currentTime") == pytest.approx(3.9)
    for key, words in [
        ("p", "LLM 400 ms, from 0:03.50 to 0:03.90"),
        ("Shift+T", "began before the recordingTool call 1 of 5, at \u22120:03.00 ± 40 ms, from the agent's spans"),
        ("n", "STT 300 ms"),
        ("t", "look_up"),
        ("t", "refill {} no end reported"),
        ("t", "5 s, ended after the call"),
        ("t", "(no name) (arguments not reported) 1 s, began after the call"),
    ]:
        page.keyboard.press(key)
        expect(details).to_contain_text(words)
        expect(page.locator(".work.chosen")).to_have_count(1)


def test_a_delegation_lies_above_its_backends_tool_and_its_words_stay_text(page, show):
    task = Delegation("responses", "Any rooms?", "<b>Room 7</b> is free.")
    show(call_with(tool("delegation", 3000, 8000, {}, "events", delegation=task), tool("look_up", 4000, 7000)))
    above, below = boxes_of(page, ".work rect")
    assert (above[:2], above[2] < below[2]) == ((3000, 8000), True)
    expect(page.locator(".work.delegation text")).to_have_text("delegation: Any rooms?")
    page.keyboard.press("t")
    for place in (".lane-details", ".transcript .delegation"):
        expect(page.locator(place)).to_contain_text("delegation to a Responses model 5 s")
        expect(page.locator(f"{place} .exchanged")).to_have_text(["Asked: Any rooms?", f"Returned: {task.returned}"])


def test_a_thousand_tool_calls_at_once_take_a_few_rows_and_each_can_be_reached(page, show):
    unwanted = Finding(blame="agent", at_ms=4999, message="Did not expect that.", metric="expectation")
    show(call_with(*(tool(f"t{number}", 4000 + number, 9000) for number in range(1000)), findings=[unwanted]))
    boxes = boxes_of(page, ".work rect")
    assert (len(boxes), len({box[2] for box in boxes})) == (1000, 4)
    page.get_by_role("button", name="Previous stage or tool call").click()
    expect(page.locator(".lane-details")).to_contain_text("Tool call 1000 of 1000")
    expect(page.locator(".transcript .tool:visible .name")).to_have_text(["t0", "t1", "t2", "t999"])
    page.get_by_text("996 more tool calls").click()
    expect(page.locator(".transcript .run .tool").last).to_be_visible()


def test_the_transcript_has_what_was_heard_and_the_tool_calls_in_order_and_a_latency_its_parts(page, show):
    unwanted = Finding(blame="agent", at_ms=3900, message="Did not expect that.", metric="expectation")
    tools = tool("early", 0, 10), tool("book", 3900, 4900)
    show(call_with(*tools, heard="room 21 fried egg", stages=STAGES, findings=[unwanted]))
    expect(page.locator(".work.fail text, .tool:has(.tag.fail) .name")).to_have_text(["book", "book"])
    expect(page.locator(".transcript > li")).to_contain_text(["early", "Friday.Heardroom 21 fried egg", "book"])
    expect(page.locator(".transcript mark")).to_have_text(["Friday.", "fried egg"])
    expect(page.locator(".part-list .key")).to_have_text(
        ["Endpointing 200 ms", "STT 300 ms", "LLM 400 ms", "Tool 1 s", "Unexplained 100 ms"]
    )


def test_the_run_shows_where_the_time_went_and_the_misheard_words_by_what_varies(page, show):
    quiet, noisy = call_with(error=0, stages=STAGES), call_with(error=0.25, id="r-2", noise="cafe at 5 dB")
    show(quiet, noisy, at="")
    expect(page.locator(".time-spent")).to_contain_text(["Response latency 2 s · 1 sampleEndpointing 200 ms"])
    expect(page.locator(".misheard h4")).to_have_text(["by noise"])
    expect(page.locator(".misheard .share")).to_have_text(["cafe at 5 dB25% in 1 line", "none0% in 1 line"])


def test_a_run_with_no_inside_shows_nothing_of_it(page, show):
    show(call_with(), at="")
    expect(page.locator(".stats dt, figure h3")).to_have_text(["Response latency"])
    page.get_by_role("link", name="test, call 1").click()
    expect(page.locator(".interval")).to_be_visible()
    expect(page.locator(".lane, .lane-details, .heard, .parts")).to_have_count(0)


def test_the_agents_text_stays_text_and_fits_a_phone(page, show):
    markup = '</script><img src=x onerror="alert(1)">\u202e' + "W" * 9000
    page.set_viewport_size({"width": 360, "height": 700})
    show(call_with(tool(markup, 3900, 4900, {markup: markup}), heard=markup, stages=STAGES))
    page.keyboard.press("t")
    page.locator(".lane-details summary").click()
    for part in (".lane-details .name", ".lane-details .arguments > code", ".tool .name", "span.heard", ".tool title"):
        expect(page.locator(part)).to_contain_text("</script><img src=x onerror=")
    assert (page.locator("main img, main script").count(), "\u202e" in page.locator("main").text_content()) == (
        0,
        False,
    )
    assert (colliding_labels(page), scrolls_sideways(page)) == ([], False)
