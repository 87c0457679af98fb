"""GPT-Live's protocol. OpenAI's SDK parses every message, in both directions."""

import asyncio
from types import SimpleNamespace

import pytest

from simulator.runs.plan.requirements import require_a_fitting_target
from simulator.spec.errors import InputError
from simulator.spec.loading.document import Document
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.scenario.tools import StandIn
from simulator.spec.targets import parse_target
from simulator.tape.inside import Delegation
from simulator.transports.base import Dialling
from simulator.transports.hosted import openai_live
from tests.far_ends.openai_live import (
    client_event,
    closed,
    delegated,
    fragment,
    from_backend,
    function_call,
    response,
    server_event,
    session_of,
)
from tests.unit.test_dialects import Wired, loud
from tests.unit.test_tool_events import inside, sent_by

TOOLS = {"book": StandIn(returns={"room": 7}, delay="3s"), "look_up": StandIn(returns="Ada")}
GO_ON = "response.create"


def target_of(model="gpt-live-1.2", **options):
    return parse_target(Document({"url": f"openai:{model}", "api_key": "k", **options}))


def settings_of(target, **dialling):
    async def dial():
        leg = await openai_live.dial(target, Dialling("run", "c1", "s", **dialling))
        leg.close_sockets()
        await leg.hang_up(wire_closed_in_order=False)
        return leg.settings

    return asyncio.run(dial())


class LiveSession(Wired):
    def __init__(self, tools=None, history=(), **options):
        super().__init__(settings_of(target_of(**options), tools=tools or {}, history=history).dialect, 16_000)
        (start,) = self.commands(0)
        self.config = start.session.to_dict()
        self.says(0, server_event("session.started", session=session_of(self.config)))

    def says(self, at_ms, *events):
        for event in events:
            self.arrives(at_ms, event)

    def commands(self, at_ms):
        return [client_event(each) for each in sent_by(self, at_ms)]

    def kinds(self, at_ms):
        return [each.type for each in self.commands(at_ms)]

    def notes(self, kind):
        return [note.text for _, note in self.wire.notes if note.kind == kind]

    @property
    def calls(self):
        return [(each.name, each.start, each.end, each.outcome) for each in inside(self).tool_calls]


def refusal(command=None, kind="invalid_request_error"):
    return server_event("error", error={"type": kind, "code": "c", "message": "No.", "client_event_id": command})


@pytest.mark.parametrize(
    ("model", "options", "path"),
    [
        ("gpt-live-1.2", {}, "live/sessions"),
        ("our-deployment", {"protocol": "live"}, "live/sessions"),
        ("gpt-realtime-2.1", {}, "realtime?model=gpt-realtime-2.1"),
        ("gpt-live-alias", {"protocol": "realtime"}, "realtime?model=gpt-live-alias"),
    ],
)
def test_the_models_name_chooses_the_protocol_unless_the_target_does(model, options, path):
    assert settings_of(target_of(model, **options)).endpoint.url == f"wss://api.openai.com/v1/{path}"


def test_a_model_that_only_transcribes_is_refused():
    with pytest.raises(InputError, match="only transcribes"):
        target_of("gpt-live-transcribe")


def test_the_session_has_the_targets_options_and_the_history_and_our_audio_format():
    own = {"type": "message", "role": "developer", "content": [{"type": "input_text", "text": "It is Monday."}]}
    body = {"speech_eagerness": "low", "audio": {"format": {"type": "audio/pcmu", "rate": 8000}}, "input": [own]}
    history = [("caller", "Hi."), ("agent", "Hello.")]
    live = LiveSession(history=history, instructions="Be brief.", voice="cedar", speaks_first=True, body=body)
    said = [(each["role"], each["content"][0]["text"]) for each in live.config.pop("input")]
    assert live.config == {
        "model": "gpt-live-1.2",
        "instructions": "Be brief.",
        "speech_eagerness": "low",
        "audio": {"format": {"type": "audio/pcm", "rate": 24_000}, "output": {"voice": "cedar"}},
        "delegation": {"type": "responses", "responses": {"model": "gpt-6-luna", "instructions": "Be brief."}},
    }
    (greet,) = live.commands(0)
    assert said == [
        ("developer", "It is Monday."),
        ("user", "Hi."),
        ("assistant", "Hello."),
        ("developer", greet.content),
    ]
    assert (greet.type, greet.delegation_id, live.notes("call_id")) == ("session.commentary.append", None, ["live_1"])
    assert LiveSession().commands(0) == []


def test_the_stand_ins_are_declared_to_the_backend_beside_its_own_tools():
    backend = {"model": "mine", "instructions": "Check first.", "tools": [{"type": "web_search"}]}
    live = LiveSession(TOOLS, instructions="Be brief.", body={"delegation": {"responses": backend}})
    sent = live.config["delegation"]["responses"]
    assert (sent["model"], sent["instructions"]) == ("mine", "Check first.")
    assert [each.get("name", each["type"]) for each in sent["tools"]] == ["web_search", "book", "look_up"]


def test_a_stand_ins_schema_is_not_made_strict_unless_the_target_declares_the_tool():
    own = [{"type": "function", "name": "book"}]
    live = LiveSession(TOOLS, body={"delegation": {"responses": {"tools": own}}})
    sent = live.config["delegation"]["responses"]["tools"]
    assert {each["name"]: each.get("strict") for each in sent} == {"book": None, "look_up": False}


@pytest.mark.parametrize(
    ("tools", "body", "words"),
    [
        (["delegation", "book"], {}, 'tools.book.*"delegation" stands in for the whole backend'),
        (["book"], {"delegation": None}, 'tools.book.*delegates to "client"'),
        (["delegation"], {"delegation": {"type": "responses"}}, "Remove one"),
    ],
)
def test_a_stand_in_that_could_never_be_called_is_refused_before_dialling(tools, body, words):
    scenario = Scenario.model_validate({"name": "s", "tools": {name: {} for name in tools}, "steps": [{"say": "Hi."}]})
    with pytest.raises(InputError, match=words):
        require_a_fitting_target([SimpleNamespace(scenario=scenario, document=Document({}))], target_of(body=body))


def test_audio_plays_on_through_the_callers_words():
    live = LiveSession()
    live.says(100, server_event("session.output_audio.delta", delta=loud(500, 24_000)), fragment("input", "Wait", 0))
    assert live.audio_ends_ms == pytest.approx(600, abs=3)
    assert [client_event(each).type for each in live.sent(tick_ms=120)] == ["session.input_audio.append"]


def test_the_millisecond_of_our_resampling_each_way_is_not_the_models_latency():
    live = LiveSession()
    live.sent(tick_ms=0)
    live.says(100, server_event("session.output_audio.delta", delta=loud(500, 24_000)))
    onset = (live.wire.playout.track.read(0, 3200) > 4000).argmax()
    assert onset / 16 == pytest.approx(99, abs=0.2)  # it heard the caller 1 ms late


def test_fragments_are_joined_into_words_and_phrases_but_not_across_a_pause():
    live = LiveSession()
    for text, start_ms in (("On", 0), (" Fri", 200), ("day.", 800), (" No,", 1400), ("Monday.", 3000)):
        live.says(start_ms + 500, fragment("input", text, start_ms), fragment("output", text, start_ms))
    assert live.notes("caller_transcript") == ["On Friday.", "No,", "Monday."]
    assert live.notes("agent_transcript") == ["On Friday. No,", "Monday."]


def test_a_delegation_to_the_client_gets_its_stand_ins_answer_and_keeps_what_was_asked():
    live = LiveSession({"delegation": StandIn(returns="Room 7 is free.", delay="2s")})
    assert live.config["delegation"] == {"type": "client"}
    live.says(500, fragment("input", "Hello.", 0))
    live.says(4000, fragment("input", " Any", 3400), delegated("d1", "client", 3800))
    live.says(4200, fragment("input", " rooms?", 3600), fragment("input", " Thanks.", 4000))
    assert live.commands(5999) == []
    assert [(each.delegation_id, each.content) for each in live.commands(6000)] == [("d1", "Room 7 is free.")]
    assert live.calls == [("delegation", 4000, 6000, "ok")]
    assert inside(live).tool_calls[0].delegation == Delegation("client", "Any rooms?", "Room 7 is free.")
    assert live.wire.report.excuse == ""


@pytest.mark.parametrize(("backend", "named"), [("client", "d1"), ("decisions", None)])
def test_with_no_stand_in_the_model_is_told_so_at_once_and_is_not_blamed(backend, named):
    live = LiveSession(body={"delegation": {"type": "client"}})
    live.says(100, delegated("d1", backend, 0))
    (answer,) = live.commands(100)
    assert (answer.delegation_id, "no backend" in answer.content) == (named, True)
    assert (live.calls, bool(live.wire.report.excuse)) == ([("delegation", 100, 100, "error")], True)
    assert 'tool "delegation"' in live.notes("error")[0]


@pytest.mark.parametrize("text", ["room 7, " * 200, "空" * 700])
def test_a_long_answer_goes_in_parts_that_cannot_be_over_500_tokens(text):
    live = LiveSession({"delegation": StandIn(returns=text)})
    live.says(100, delegated("d1", "client", 0))
    parts = [each.content for each in live.commands(100)]
    assert max(len(each.encode()) for each in parts) <= 500
    assert "".join(parts).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize(("first", "second"), [("d1", "d1"), ("d1", None), (None, None)])
def test_a_backend_goes_on_once_all_its_calls_are_answered_and_its_last_response_ends_the_delegation(first, second):
    live = LiveSession(TOOLS)
    live.says(100, delegated("d1", "responses", 0))
    live.says(500, *response(first, function_call("look_up", "c1"), function_call("book", "c2")))
    assert [each.item.output for each in live.commands(3499)] == ["Ada"]
    assert live.kinds(3500) == ["response.item.create", GO_ON]
    live.says(4000, *response(second, "Booked."))
    assert live.calls == [("delegation", 100, 4000, "ok"), ("look_up", 500, 500, "ok"), ("book", 500, 3500, "ok")]
    assert (inside(live).tool_calls[0].delegation.returned, live.commands(9000)) == ("Booked.", [])


def test_a_quick_result_waits_for_the_end_of_its_response():
    live = LiveSession(TOOLS)
    *begun, completed = response("d1", function_call("look_up", "c1"))
    live.says(100, delegated("d1", "responses", 0), *begun)
    assert live.kinds(100) == ["response.item.create"]
    live.says(200, completed)
    assert live.kinds(200) == [GO_ON]


def test_one_response_ends_all_the_delegations_that_waited_for_it():
    live = LiveSession(TOOLS)
    live.says(100, delegated("d1", "responses", 0), *response("d1", function_call("book", "c1")))
    live.says(900, delegated("d2", "responses", 800), *response("d2", function_call("look_up", "c2")))
    assert (live.kinds(3099), live.kinds(3100)) == (["response.item.create"], ["response.item.create", GO_ON])
    live.says(3500, *response("d2", "Both done."))
    assert [end for name, _, end, _ in live.calls if name == "delegation"] == [3500, 3500]


def test_a_request_that_crossed_with_a_new_delegation_is_made_again():
    live = LiveSession(TOOLS)
    live.says(100, delegated("d1", "responses", 0), *response("d1", function_call("look_up", "c1")))
    request = live.commands(100)[-1]
    live.says(110, delegated("d2", "responses", 100), refusal(request.event_id))
    assert (live.wire.ending, live.kinds(110)) == (None, [])
    live.says(900, *response("d2", "Sure."))
    assert live.kinds(900) == [GO_ON]


def test_a_response_that_runs_out_of_tokens_fails_its_delegation_and_takes_its_calls_back():
    live = LiveSession(TOOLS)
    begun = response("d1", function_call("look_up", "c1"), function_call("book", "c2"))[:-1]
    live.says(100, delegated("d1", "responses", 0), *begun)
    (result,) = live.commands(100)
    cut = {"incomplete_details": {"reason": "max_output_tokens"}}
    live.says(200, from_backend("d1", "incomplete", response=cut), refusal(result.event_id))
    assert (live.wire.ending, live.commands(9000)) == (None, [])
    assert [outcome for *_, outcome in live.calls] == ["error", "ok", "cancelled"]


def test_a_tool_that_the_backend_runs_itself_is_listed_and_not_answered():
    live, search = LiveSession(), {"type": "web_search_call", "id": "w1", "action": {"query": "rooms"}}
    live.says(100, delegated("d1", "responses", 0), from_backend("d1", "output_item.added", item=search))
    live.says(700, *response("d1", search, "Found.")[1:])
    assert (live.calls, live.commands(700)) == ([("delegation", 100, 700, "ok"), ("web_search", 100, 700, "ok")], [])


APPROVAL = {"type": "mcp_approval_request", "id": "a1", "name": "cancel_booking"}
SHELL = {"type": "shell_call", "id": "s1", "call_id": "c1", "action": {"commands": ["date"]}}


@pytest.mark.parametrize(("item", "listed"), [(APPROVAL, []), (SHELL | {"environment": {"type": "local"}}, ["shell"])])
def test_a_backend_that_waits_for_what_we_cannot_give_is_excused_and_its_tools_are_not_known(item, listed):
    live = LiveSession()
    live.says(100, delegated("d1", "responses", 0), from_backend("d1", "output_item.added", item=item))
    live.says(100, *response("d1", item)[1:])
    assert live.calls == [(name, 100, None, None) for name in ("delegation", *listed)]
    assert item["type"] in live.wire.report.excuse
    assert item["type"] in inside(live).tool_sources[0].gap


def test_a_shell_in_openais_container_needs_no_answer():
    live, shell = LiveSession(), SHELL | {"environment": {"type": "container_reference", "container_id": "k1"}}
    live.says(100, delegated("d1", "responses", 0), *response("d1", shell))
    assert ([outcome for *_, outcome in live.calls], live.wire.report.excuse) == (["ok", "ok"], "")


def test_a_realtime_model_that_waits_for_an_approval_is_excused_too():
    realtime = Wired(settings_of(target_of("gpt-realtime-2.1")).dialect, 16_000)
    realtime.arrives(0, {"type": "session.updated", "session": {}})
    realtime.arrives(100, {"type": "response.output_item.done", "item": APPROVAL})
    assert APPROVAL["type"] in realtime.wire.report.excuse
    assert APPROVAL["type"] in inside(realtime).tool_sources[0].gap


@pytest.mark.parametrize(
    "event", [{"type": "session.delegation.created", "delegation": {}}, from_backend("d1", "output_item.done", item=7)]
)
def test_a_malformed_delegation_is_a_gap_and_an_excuse(event):
    (live := LiveSession()).says(100, event)
    assert (live.wire.ending, "malformed" in inside(live).tool_sources[0].gap) == (None, True)
    assert live.wire.report.excuse


@pytest.mark.parametrize(
    ("event", "reason", "words"),
    [
        (closed("close_requested"), "agent_hung_up", "close_requested"),
        (closed("remote_hangup"), "agent_hung_up", "remote_hangup"),
        (closed("expired"), "connection_lost", "time limit"),
        (closed("content"), "connection_lost", "safety filter"),
        (closed("connection_lost"), "connection_lost", "lost its connection"),
        (refusal(), "connection_lost", "OpenAI said: No."),  # moderation may cut the speech off, and leave the session
        (refusal("ringtest-go-on"), "connection_lost", "OpenAI said: No."),
        (from_backend("d1", "failed", response={"error": {"message": "No quota."}}), "connection_lost", "No quota."),
        (
            from_backend("d1", "incomplete", response={"incomplete_details": {"reason": "content_filter"}}),
            "connection_lost",
            "content_filter",
        ),
    ],
)
def test_only_an_orderly_close_is_a_hang_up(event, reason, words):
    (live := LiveSession()).says(100, event)
    assert (live.wire.ending.reason, words in live.wire.ending.detail) == (reason, True)


def test_the_answer_to_our_own_close_is_not_the_agents_hang_up():
    live = LiveSession()
    assert [client_event(each).type for each in live.wire._dialect.closing()] == ["session.close"]
    assert live.wire._dialect.awaits_goodbye
    live.says(100, closed("close_requested"))
    assert (live.wire.ending, live.wire._dialect.awaits_goodbye) == (None, False)
