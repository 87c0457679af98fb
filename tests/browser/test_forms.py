"""The dashboard's forms, buttons and sign-in, and reviews there and on disk. No worker runs, so nothing dials."""

import json
import re

import pytest
from playwright.sync_api import expect

from simulator.report.html.report import write_report
from simulator.runs.results.result import Ruling
from simulator.runs.results.rulings import exported, history_of, take_rulings
from simulator.service.store.tables import sign_ins
from tests.support.browser import downloaded_by, scrolls_sideways
from tests.support.cluster import Cluster
from tests.support.stored_runs import open_database, store_a_failed_run

# As on plain http. `fault` is "lose" to drop the next answer to a change, or "refuse" to drop the request.
FAULTY_NETWORK = """
delete Crypto.prototype.randomUUID;
delete Crypto.prototype.subtle;
const reallyFetch = window.fetch;
window.fetch = async (url, options) => {
  const fault = options?.method && options.method !== "GET" && window.fault;
  if (fault) window.fault = null;
  const response = fault !== "refuse" && (await reallyFetch(url, options));
  if (fault) throw new TypeError("Failed to fetch");
  if (window.holdsViews && String(url).endsWith("/view")) await new Promise(() => (window.isHeld = true));
  return response;
};
"""
TRANSCRIPT = "Agent: Hello, how can I help?\nCaller: A room, please.\nAgent: For when?\nCaller: Friday.\n"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("forms")) as cluster:
        cluster.configure({"desk": "sip:a@127.0.0.1:9", "spare": "sip:b@127.0.0.1:9"})
        running = cluster.start("api", "api", token="token")
        running.cluster = cluster
        yield running


@pytest.fixture
def page(page):
    """Chromium logs each refusal, and these tests provoke them."""
    page.context.add_init_script(FAULTY_NETWORK)
    yield page
    page.errors[:] = [each for each in page.errors if not re.search("status of 4(01|04|12|22)", each)]


def sign_in(page, url=None):
    if url:
        page.goto(url)
    page.get_by_label("RINGTEST_API_TOKEN").fill("token")
    page.keyboard.press("Enter")
    expect(page.get_by_label("RINGTEST_API_TOKEN")).to_have_count(0)


def end_every_sign_in(service):
    (database := open_database(service.cluster)).transact(lambda connection: connection.execute(sign_ins.delete()))
    database.close()


def press(page, name, fault=None):
    page.evaluate("fault => window.fault = fault", fault)
    page.get_by_role("button", name=name, exact=True).first.click()
    if fault:
        expect(page.get_by_role("alert")).to_contain_text("does not answer")


def count_runs(service):
    return len(service.get("/v1/runs?limit=1000")["runs"])


def test_a_retry_or_a_second_click_starts_no_second_run_and_a_new_request_does(page, service):
    sign_in(page, f"{service.url}/#/start")
    before = count_runs(service)
    press(page, "Start the run", "lose")
    press(page, "Start the run", "lose")
    page.reload()
    press(page, "Start the run", "lose")
    assert count_runs(service) == before + 1
    page.get_by_label("Calls at once").fill("2")
    press(page, "Start the run", "lose")
    assert count_runs(service) == before + 2

    page.evaluate("() => window.holdsViews = true")  # the form stays in view while the run's page loads
    press(page, "Start the run")
    page.wait_for_function("() => window.isHeld")
    page.get_by_label("Calls at once").press("Enter")
    expect(page.get_by_role("button", name="Start the run")).to_be_disabled()
    page.evaluate("() => window.holdsViews = false")
    assert count_runs(service) == before + 2

    page.get_by_role("link", name="Start a run").click()
    expect(page.get_by_label("Calls at once")).to_have_value("1")
    page.get_by_role("button", name="Start the run").dblclick()
    expect(page.locator("h1")).to_contain_text("Queued")
    assert count_runs(service) == before + 3


def test_a_failed_cancel_or_resume_keeps_its_button(page, service):
    schedule = {"cron": "0 9 29 2 *", "target": "desk", "scenarios": ["smoke"], "paused": True}
    service.request("/v1/schedules/leap", schedule, method="PUT")
    sign_in(page, f"{service.url}/#/schedules/leap")
    press(page, "Resume", "refuse")
    service.request("/v1/schedules/leap", {"timezone": "Asia/Tokyo"}, method="PATCH")
    expect(page.get_by_text("Asia/Tokyo").first).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")  # it outlasts the redraw
    press(page, "Resume")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()

    run_id = service.start_run(target="desk", scenarios=["smoke"])
    page.evaluate("id => location.hash = `#/runs/${id}`", run_id)
    press(page, "Cancel the run", "refuse")
    press(page, "Cancel the run")
    assert service.get(f"/v1/runs/{run_id}?wait=60")["status"] == "cancelled"


def test_an_ended_sign_in_leads_to_the_form_and_back_to_what_was_typed(page, service):
    sign_in(page, f"{service.url}/#/start")
    page.get_by_label("Thresholds").fill("answered: rate>0.5")
    before = count_runs(service)
    end_every_sign_in(service)
    press(page, "Start the run")
    expect(page.locator("h1")).to_have_text("Sign in")
    sign_in(page)
    expect(page.get_by_label("Thresholds")).to_have_value("answered: rate>0.5")
    expect(page.get_by_role("alert")).to_contain_text("this was not done")
    assert count_runs(service) == before

    press(page, "Start the run")
    expect(page.locator("h1")).to_contain_text("Queued")
    end_every_sign_in(service)  # which a poll finds
    expect(page.locator("h1")).to_have_text("Sign in")
    sign_in(page)
    expect(page.locator("h1")).to_contain_text("Queued")

    (cookie,) = page.context.cookies()
    copy = {"Authorization": None, "Cookie": f"{cookie['name']}={cookie['value']}"}
    assert service.request("/v1/runs", None, copy)[0] == 200
    press(page, "Sign out")
    expect(page.locator("h1")).to_have_text("Sign in")
    assert service.request("/v1/runs", None, copy)[0] == 401


def test_a_reviewers_name_is_offered_again_until_they_sign_out(page, service):
    result = store_a_failed_run(service.cluster)
    sign_in(page, f"{service.url}/#/runs/{result.id}/calls/{result.calls[0].id}")
    start_a_ruling(page, "It had ended.", "First")
    press(page, "Overrule")
    press(page, "Change")
    expect(page.get_by_label("By", exact=True)).to_have_value("First")
    press(page, "Sign out")
    sign_in(page)
    press(page, "Change")
    expect(page.get_by_label("By", exact=True)).to_have_value("")


def test_a_served_report_and_its_audio_lead_to_the_sign_in_form_too(page, service):
    result = store_a_failed_run(service.cluster)
    sign_in(page, f"{service.url}/v1/runs/{result.id}/report.html#/")
    expect(page.locator("h1")).to_contain_text("Failed")
    end_every_sign_in(service)
    page.evaluate("id => location.hash = `#/calls/${id}`", result.calls[0].id)  # the call is in the page already
    expect(page.locator("h1")).to_have_text("Sign in")
    sign_in(page)
    page.wait_for_function("() => document.querySelector('audio')?.readyState > 0")
    expect(page.get_by_text("could not be loaded")).to_have_count(0)


def test_a_replay_is_stored_once_viewed_chosen_and_deleted_and_the_form_keeps_its_values(page, service, tmp_path):
    service.request("/v1/replays?name=room", TRANSCRIPT.encode(), {"Content-Type": "text/plain"})
    service.request("/v1/schedules/rooms", {"cron": "0 9 29 2 *", "target": "desk", "scenarios": ["room"]}, None, "PUT")
    page.set_viewport_size({"width": 390, "height": 844})
    sign_in(page, f"{service.url}/#/start")
    page.locator("select[name=target]").select_option("spare")
    page.get_by_label("Thresholds").fill("answerd: rate>0.5")
    press(page, "View room")
    expect(page.locator(".steps li")).to_contain_text([re.compile("how can I help.*Says A room"), "Says Friday."])
    press(page, "Choose room")
    expect(page.locator("[name=scenario]:checked")).to_have_value("room")
    expect(page.locator("select[name=target]")).to_have_value("spare")
    press(page, "Start the run")
    expect(page.get_by_role("alert")).to_contain_text(re.compile('^Thresholds, answerd: .*Did you mean "answered"'))

    press(page, "Delete room")
    expect(page.get_by_text("will fail without it: rooms")).to_be_visible()
    assert not scrolls_sideways(page)
    page.evaluate("() => window.fault = 'lose'")
    page.get_by_role("button", name="Delete it").click()
    expect(page.locator(".replays [role=alert]")).to_contain_text("does not answer")
    press(page, "Delete it")
    expect(page.get_by_role("checkbox", name="room", exact=True)).to_have_count(0)
    expect(page.get_by_label("Thresholds")).to_have_value("answerd: rate>0.5")
    assert service.get("/v1/replays") == {"replays": []}


def test_an_upload_is_refused_in_the_forms_words_and_a_retry_stores_nothing_more(page, service, tmp_path):
    (file := tmp_path / "call.wav").write_text("This is no audio.")
    sign_in(page, f"{service.url}/#/start")
    page.get_by_label("Recording").set_input_files(file)
    press(page, "Upload")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("^Recording: "))
    # A transcript in its place, since audio takes seconds.
    (file := tmp_path / "call.txt").write_text(TRANSCRIPT)
    page.get_by_label("Recording").set_input_files(file)
    page.evaluate("""() => {
      const sendsAudio = window.fetch;
      window.fetch = (url, options) => {
        options.body?.set("transcript", options.body.get("recording"));
        options.body?.delete("recording");
        return sendsAudio(url, options);
      };
    }""")
    press(page, "Upload", "lose")
    press(page, "Upload")
    press(page, "Choose it for a run")
    (name,) = service.get("/v1/replays")["replays"]
    expect(page.locator("[name=scenario]:checked")).to_have_value(name)
    service.request(f"/v1/replays/{name}", method="DELETE")


def start_a_ruling(tab, note, by=None):
    tab.bring_to_front()
    tab.get_by_role("button", name=re.compile("^(Review|Change)$")).first.click()
    tab.get_by_label("Note").press_sequentially(note)
    if by:
        tab.get_by_label("By", exact=True).fill(by)


@pytest.mark.parametrize("is_served", [True, False], ids=["served", "on disk"])
def test_a_stale_ruling_is_refused_with_its_note_kept_and_every_ruling_is_exported(page, service, tmp_path, is_served):
    result = store_a_failed_run(service.cluster)
    (call,) = result.calls
    if is_served:
        ruling = {"decision": "confirmed", "by": "First"}
        service.request(f"/v1/runs/{result.id}/calls/{call.id}/findings/0/ruling", ruling, method="PUT")
        sign_in(page, url := f"{service.url}/#/runs/{result.id}/calls/{call.id}")
    else:
        call.rulings = [Ruling(finding=0, decision="confirmed", by="First", ruled_at="2099-01-01T00:00:00.000123Z")]
        call.recording = None
        write_report(result, tmp_path)
        page.goto(url := f"{(tmp_path / 'report.html').as_uri()}#/calls/{call.id}")
    (other := page.context.new_page()).goto(url)
    start_a_ruling(other, "<i>Mine.")
    expect(other.get_by_label("By", exact=True)).to_have_value("")

    start_a_ruling(page, "It had ended.", "Second")
    press(page, "Overrule")
    expect(page.locator(".latest-ruling")).to_contain_text(re.compile("overruled It had ended. — Second"))
    other.bring_to_front()
    if not is_served:  # a browser takes a moment to tell its other tabs
        other.wait_for_function("() => Object.keys(localStorage).some((key) => key.includes('ruling history'))")
    other.get_by_label("By", exact=True).fill("Third")
    press(other, "Withdraw")
    expect(other.get_by_role("alert")).to_contain_text("Not saved: Second overruled")
    # The second half of a double click, which over BiDi would count as a first.
    other.get_by_role("button", name="Withdraw").dispatch_event("click", {"detail": 2})
    expect(other.locator(".latest-ruling")).to_contain_text("It had ended.")
    expect(other.get_by_label("Note")).to_have_value("<i>Mine.")
    press(other, "Withdraw")
    expect(other.locator(".latest-ruling")).to_contain_text("withdrawn <i>Mine. — Third")
    other.reload()
    other.get_by_text("History (2 earlier)").click()
    expect(other.locator(".earlier-rulings li")).to_contain_text(["Second", "First"])

    other.evaluate("hash => location.hash = hash", "#/rulings" if is_served else "#/")
    (file := tmp_path / "export.json").write_text(downloaded_by(other.get_by_role("button", name="Export")))
    take_rulings(result, file)
    assert (call.rulings, [each.by for each in history_of(call)]) == ([], ["First", "Second", "Third"])


def test_a_ruling_that_an_earlier_report_left_in_the_browser_joins_the_history(page, service, tmp_path):
    result = store_a_failed_run(service.cluster)
    (call,) = result.calls
    call.recording = None
    write_report(result, tmp_path)
    (row,) = exported(result.id, call, [Ruling(finding=0, decision="overruled", ruled_at="2026-01-01T00:00:00Z")])
    page.goto(f"{(tmp_path / 'report.html').as_uri()}#/calls/{call.id}")
    page.evaluate(
        "pair => localStorage.setItem(...pair)", [f"ringtest rulings {result.id}", f"[{row.model_dump_json()}]"]
    )
    page.reload()
    expect(page.locator(".latest-ruling")).to_contain_text("overruled")
    start_a_ruling(page, "No, it is right.")
    press(page, "Confirm")
    page.evaluate("() => location.hash = '#/'")
    export = json.loads(downloaded_by(page.get_by_role("button", name="Export")))
    assert [each["decision"] for each in export["rulings"] + export["past_rulings"]] == ["confirmed", "overruled"]


def test_a_run_and_a_schedule_are_given_the_language_that_is_chosen(page, service):
    sign_in(page, f"{service.url}/#/start")
    page.locator("select[name=language]").select_option(label="English")
    page.evaluate("""() => {
      const send = fetch;
      window.fetch = (url, options) => ((window.sent = options?.body ?? window.sent), send(url, options));
    }""")
    press(page, "Start the run")
    expect(page.locator("h1")).to_contain_text("Queued")
    assert page.evaluate("() => JSON.parse(window.sent).language") == "en"

    schedule = {"cron": "0 9 29 2 *", "target": "desk", "scenarios": ["smoke"], "language": "English"}
    service.request("/v1/schedules/spoken", schedule, method="PUT")
    page.evaluate("() => location.hash = '#/schedules/spoken?edit'")
    expect(page.locator("select[name=language]")).to_have_value("en")
    page.locator("select[name=language]").select_option(label="As in the scenario")
    press(page, "Save")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    assert service.get("/v1/schedules/spoken")["language"] is None
