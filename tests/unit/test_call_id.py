"""Every transport tells the agent which call this is. The far ends are servers on loopback that keep what they get."""

import asyncio
import re
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

import jwt
import pytest
from aiohttp import web

from simulator.runs.execute.hooks import set_up, verify
from simulator.runs.plan.plan import plan_run
from simulator.spec.config.hooks import Hook
from simulator.spec.config.run_request import RunOptions
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Loaded
from simulator.spec.targets import TRANSPORTS
from simulator.spec.targets.base import kind_of
from simulator.tape.tape import Ending, Note, Tape
from simulator.transports.base import CallFailed, Dialling
from simulator.transports.dialer import dial
from simulator.transports.shared import SharedResources
from simulator.transports.sip.net.flows import own_headers
from simulator.transports.webrtc.settings import WebRtcSettings
from tests.far_ends.carriers import parameters_in
from tests.support.virtual import SAY, scenario_of
from tests.unit.test_call_setup import serving, target_of

CALL = Dialling("20270101-011800-c25e94e1", "20270101-011800-c25e94e1-1", "smoke")
OURS = [("traceparent", CALL.traceparent), ("x-ringtest-call", CALL.call_id)]
CHALLENGE = f'407 Who\r\nProxy-Authenticate: Digest realm="sip.example.com", nonce="{"a" * 32}", qop="auth"'
LOGIN = {"username": "ringtest", "password": "hush-word"}
CARRIERS = ("plivo", "exotel", "vonage", "genesys")

# Where the agent looks, and the option that puts the user's own values there.
PLACES = [
    ("sip:agent@{}", "headers"),
    ("ws://{}/", "headers"),
    ("pipecat+ws://{}/", "headers"),
    ("twilio+ws://{}/", "headers"),
    ("twilio+ws://{}/", "parameters"),
    ("twilio+http://{}/voice", "headers"),
    ("twilio+http://{}/voice", "parameters"),
    ("telnyx+ws://{}/", "headers"),
    ("telnyx+ws://{}/", "parameters"),
    *((f"{carrier}+ws://{{}}/", option) for carrier in CARRIERS for option in ("headers", "parameters")),
    ("webrtc+http://{}/api/offer", "headers"),
    ("webrtc+http://{}/api/offer", "body"),
    ("webrtc+http://{}/start", "headers"),
    ("webrtc+http://{}/start", "body"),
    ("whip+http://{}/", "headers"),
    ("livekit+ws://{}", "attributes"),
]


class SipServer(asyncio.DatagramProtocol):
    """Challenges the first INVITE, and is busy for the next."""

    def __init__(self):
        self.invites = []

    def connection_made(self, transport):
        self.transport = transport

    def datagram_received(self, data, source):
        if data.startswith(b"INVITE"):
            self.invites.append(data.decode())
            echoed = "".join(re.findall(r"(?m)^(?:Via|From|To|Call-ID|CSeq):.*\n", self.invites[-1]))
            status = "486 Busy" if "Digest" in self.invites[-1] else CHALLENGE
            self.transport.sendto(f"SIP/2.0 {status}\r\n{echoed}Content-Length: 0\r\n\r\n".encode(), source)


@asynccontextmanager
async def dialling():
    call = replace(CALL, shared=SharedResources())
    try:
        yield call
    finally:
        await call.shared.close()


async def invites_to(url, **options):
    transport, server = await asyncio.get_running_loop().create_datagram_endpoint(SipServer, ("127.0.0.1", 0))
    async with dialling() as call:
        with pytest.raises(CallFailed):
            await dial(target_of(url.format(f"127.0.0.1:{transport.get_extra_info('sockname')[1]}"), **options), call)
    transport.close()
    return server.invites


async def sent_on_the_web(url, **options):
    """What each request carried, by the name of its option."""
    sent = {"headers": [], "body": [], "parameters": []}

    async def keep(request):
        if request.path == "/moved":
            raise web.HTTPTemporaryRedirect(request.url.with_host("localhost").with_path("/"))
        sent["headers"].append(list(request.headers.items()))
        if request.content_type == "application/json":
            document = await request.json()
            sent["body"] += [document[key].items() for key in ("body", "request_data") if key in document]
        if request.path == "/voice":
            return web.Response(text=f'<Response><Connect><Stream url="ws://{request.host}/"/></Connect></Response>')
        return web.json_response({"sessionId": "session-1"})

    async with serving(keep) as address, dialling() as call:
        leg = await dial(target_of(url.format(address), **options), call)
        with suppress(CallFailed):
            if isinstance(leg.settings, WebRtcSettings):
                await leg.settings.signalling.answer_to("v=0")
            else:
                sent["parameters"] = [parameters_in(leg.settings.dialect.opening()).items()]
                await leg.settings.connect(8000, leg.sockets[0])
        await leg.hang_up(wire_closed_in_order=False)
    assert [note.kind for note in leg.notes] == ["call_id"]
    return sent


async def livekit_claims(url, **options):
    leg = await dial(target_of(url.format("127.0.0.1:9"), api_key="devkey", api_secret="s" * 32, **options), CALL)
    return jwt.decode(leg.settings.token, "s" * 32, ["HS256"])


async def found_by_the_agent(url, option, given):
    if url.startswith("sip"):
        invites = await invites_to(url, **{option: given})
        requests = [re.findall(r"(?m)^([\w-]+): ?(.*)\r", invite) for invite in invites]
    elif url.startswith("livekit"):
        requests = [(await livekit_claims(url, **{option: given}))["attributes"].items()]
    else:
        requests = (await sent_on_the_web(url, **{option: given}))[option]
    (in_every_request,) = {tuple(ids_among(pairs)) for pairs in requests}
    return list(in_every_request)


def ids_among(pairs):
    return sorted((name.lower(), value) for name, value in pairs if name.lower() in dict(OURS))


def test_no_transport_is_left_out():
    """A hosted platform's are tested with it. The phone network carries no headers."""
    transports = TRANSPORTS.built_in()
    tested = {transports[kind_of(url)].dial for url, _ in PLACES}
    rest = {each.dial for each in transports.values() if ".hosted." not in each.dial} - tested
    rest -= {transports["daily"].dial, transports["browser"].dial}  # in test_rooms.py, and the conformance suite
    rest -= {transports["audiosocket"].dial}  # test_audiosocket.py has it
    assert rest == {transports["tel"].dial, transports["listen"].dial}  # tests/sip_peers/listening.py has the latter


@pytest.mark.parametrize(("url", "option"), PLACES)
def test_the_agent_is_told_the_calls_id_and_a_traceparent(url, option):
    assert asyncio.run(found_by_the_agent(url, option, {"plan": "gold"})) == OURS


@pytest.mark.parametrize(("url", "option"), PLACES)
def test_the_users_own_value_wins_in_any_letter_case_and_an_empty_one_is_not_sent(url, option):
    given = {"x-RINGTEST-call": "mine", "TraceParent": ""}
    assert asyncio.run(found_by_the_agent(url, option, given)) == [("x-ringtest-call", "mine")]


def test_no_header_is_doubled_in_a_sip_answer():
    target = target_of("sip:agent@127.0.0.1", headers={"x-ringtest-run": "a", "TRACEPARENT": "b"})
    assert dict(own_headers(target, CALL)) == {
        "x-ringtest-run": "a",
        "X-Ringtest-Call": CALL.call_id,
        "TRACEPARENT": "b",
    }


def test_a_target_with_no_key_still_follows_a_redirect_to_another_host():
    (headers,) = asyncio.run(sent_on_the_web("whip+http://{}/moved"))["headers"]
    assert ids_among(headers) == OURS


def test_a_livekit_room_is_new_for_each_dial_and_its_name_ends_in_the_calls_id():
    first, second = (asyncio.run(livekit_claims("livekit+ws://{}"))["video"]["room"] for _ in range(2))
    assert first != second
    assert first.split("-", 2)[2] == CALL.call_id


def test_our_traceparent_never_makes_an_invite_too_large_for_a_server_with_no_tcp():
    first, signed = asyncio.run(
        invites_to("sip:+15555550199@{}", caller_id="+15555550100", caller_name="A" * 40, **LOGIN)
    )
    assert 1300 - len(f"traceparent: {CALL.traceparent}\r\n") < len(signed) <= 1300
    assert (CALL.traceparent in first, CALL.traceparent in signed, CALL.call_id in signed) == (True, False, True)


def test_the_users_own_traceparent_stays_in_a_large_invite():
    (invite,) = asyncio.run(invites_to("sip:agent@{}", headers={"Traceparent": "mine", "X-Long": "a" * 500}))
    assert "Traceparent: mine" in invite


def test_a_setup_hook_gets_the_calls_traceparent():
    call = plan_run("t", [Loaded(scenario_of([SAY]), Document({}))], RunOptions(), Document({})).call(0, 1)

    async def echo(request):
        return web.json_response({"vars": {"got": (await request.json())["data"]["traceparent"]}})

    async def run():
        async with serving(echo) as address:
            return await set_up(Hook(url=f"http://{address}/"), call)

    assert asyncio.run(run()) == {"got": replace(CALL, call_id=call.id).traceparent}


@pytest.mark.parametrize("far_ends_id", ["CA1", None])
def test_a_verify_hook_gets_the_far_ends_id_or_else_ours(far_ends_id):
    scenario = Loaded(scenario_of([SAY]), Document({}))
    call = plan_run("t", [scenario], RunOptions(), Document({})).call(0, 1)
    tape = Tape(
        rate=8000, ending=Ending("caller_hung_up"), notes=[(0, Note("call_id", far_ends_id))] if far_ends_id else []
    )

    async def echo(request):
        return web.json_response({"pass": True, "message": (await request.json())["data"]["line_call_id"]})

    async def verified():
        async with serving(echo) as address:
            return await verify(Hook(url=f"http://{address}/"), call, {}, tape)

    assert asyncio.run(verified()).message == (far_ends_id or call.id)
