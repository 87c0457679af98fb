"""The requests that set a call up, against scripted servers on loopback. They prove our side alone."""

import asyncio
import ssl
from contextlib import asynccontextmanager

import pytest
import trustme
from aiohttp import web
from aiohttp.test_utils import TestServer as Server
from twilio.request_validator import RequestValidator

from simulator.runs.execute.pacing import Readiness
from simulator.spec.loading.document import Document
from simulator.spec.targets import parse_target
from simulator.tape.tape import Ending, Tape
from simulator.transports.base import CallFailed, Dialling
from simulator.transports.hosted import retell, vapi
from simulator.transports.http import Endpoint
from simulator.transports.phone import dialer as phone
from simulator.transports.watchdog import Watchdog
from simulator.transports.websocket import pcm
from simulator.transports.websocket.carriers import twilio
from tests.far_ends.line import KEY
from tests.far_ends.twilio_api import ACCOUNT_SID, CALL_SID, LIMITED_PARAMETERS
from tests.support.live import TCP, free_port

DIALLING = Dialling("run", "call", "scenario")


@asynccontextmanager
async def serving(handler, tls=None):
    app = web.Application()
    app.router.add_route("*", "/{path:.*}", handler)
    server = Server(app)
    await server.start_server(ssl=tls)
    async with server:
        yield f"127.0.0.1:{server.port}"


def target_of(url, **options):
    return parse_target(Document({"url": url, **options}))


async def failure_of(work):
    with pytest.raises(CallFailed) as failure:
        await work
    return failure.value.ending


async def drop(request):
    request.transport.abort()
    return web.Response()


def replying(status, body):
    async def reply(_):
        return web.json_response(body, status=status)

    return reply


async def phone_call_through(address):
    account = {"account_sid": ACCOUNT_SID, "auth_token": KEY, "base_url": f"http://{address}"}
    ours = {"caller_id": "+15555550100", "public_url": "http://127.0.0.1:9", "ring_timeout": "1s"}
    watchdog = Watchdog()
    try:
        dialer = phone.PhoneDialer(watchdog)
        dialer.hosted_routes()
        return await failure_of(dialer.dial(target_of("tel:+15555550199", **account, **ours), 60))
    finally:
        await watchdog.close()


@pytest.mark.parametrize(
    ("api", "reason", "words"),
    [
        (drop, "connection_lost", "may have acted on it"),
        (replying(500, {"message": "Oops", "code": 20500}), "rejected", "HTTP 500"),
        (
            replying(400, {"type": "about:blank", "title": "No such number", "status": 400, "code": 21211}),
            "rejected",
            "No such number (Twilio's error 21211)",
        ),
    ],
)
def test_a_request_that_reached_twilio_is_never_made_again(api, reason, words):
    async def dial():
        async with serving(api) as address:
            ending = await phone_call_through(address)
        readiness = Readiness(60_000)
        readiness.before_a_dial()
        return ending.reason, words in ending.detail, readiness.wait_s(Tape(rate=8000, ending=ending))

    assert asyncio.run(dial()) == (reason, True, None)


@pytest.mark.parametrize(
    ("status", "code", "said", "is_a_trial"),
    [
        (400, 21219, "The number is unverified.", True),
        (401, 20003, "This feature is not available on a Trial account.", True),
        (400, 0, LIMITED_PARAMETERS, True),
        (400, 21215, "Account not authorized to call.", False),
    ],
)
def test_a_trial_accounts_refusal_says_to_upgrade(status, code, said, is_a_trial):
    forms = []

    async def api(request):
        forms.append(set(await request.post()))
        return web.json_response({"code": code, "message": said}, status=status)

    async def dial():
        async with serving(api) as address:
            return (await phone_call_through(address)).detail

    detail = asyncio.run(dial())
    assert ("Upgrade the account" in detail, "credentials" in detail, said[:-1] in detail) == (is_a_trial, False, True)
    assert ("Url" in forms[0], "Twiml" in forms[0]) == (True, False)
    assert forms[1:] == ([{"To", "From", "Url", "StatusCallback"}] if said == LIMITED_PARAMETERS else [])


@pytest.mark.parametrize(("kind", "words"), [("Trial", "Upgrade the account"), ("Full", "reaches this machine")])
def test_a_call_with_no_stream_is_put_down_to_a_trial_only_if_twilio_says_it_is_one(monkeypatch, kind, words):
    monkeypatch.setattr(phone, "_POLL_S", 0.01)

    async def api(request):
        is_the_account = request.path.endswith(f"/{ACCOUNT_SID}.json")
        return web.json_response({"type": kind} if is_the_account else {"sid": CALL_SID, "status": "completed"})

    async def dial():
        async with serving(api) as address:
            return await phone_call_through(address)

    assert words in asyncio.run(dial()).detail


def test_twilio_is_unreachable_if_it_takes_no_connection():
    assert asyncio.run(phone_call_through(f"127.0.0.1:{free_port(TCP)}")).reason == "unreachable"


@pytest.mark.parametrize(("queue_time", "words"), [("60000", "was busy"), ("0", '"calls_per_second"')])
def test_time_in_twilios_queue_is_not_ringing(monkeypatch, queue_time, words):
    monkeypatch.setattr(phone, "_POLL_S", 0.1)
    monkeypatch.setattr(phone, "_RING_MARGIN_S", 0)
    looks = iter(["queued"] * 15)  # at least 1.5 s

    async def api(request):
        status = next(looks, "busy") if request.method == "GET" else "queued"
        return web.json_response({"sid": CALL_SID, "status": status, "queue_time": queue_time})

    async def dial():
        async with serving(api) as address:
            return await phone_call_through(address)

    assert words in asyncio.run(dial()).detail


def test_a_twiml_webhook_may_redirect_and_its_fragment_is_not_signed():
    async def webhook(request):
        form, signature = await request.post(), request.headers["X-Twilio-Signature"]
        if request.path == "/v2/voice":
            return web.Response(text="<Response><Redirect>stream</Redirect></Response>")
        if not RequestValidator(KEY).validate(str(request.url), form, signature):
            raise web.HTTPForbidden
        if request.path == "/voice":
            raise web.HTTPTemporaryRedirect("/v2/voice")
        return web.Response(
            text=f'<Response><Connect><Stream url="ws://127.0.0.1:9{request.path}"/></Connect></Response>'
        )

    async def dial():
        async with serving(webhook) as address:
            return await twilio.dial(target_of(f"twilio+http://{address}/voice#rc=2", auth_token=KEY), DIALLING)

    assert asyncio.run(dial()).settings.endpoint.url == "ws://127.0.0.1:9/v2/stream"


def test_an_upgrade_that_is_dropped_is_not_made_again():
    upgrades = []

    async def agent(request):
        upgrades.append(request.path)
        return await drop(request)

    async def dial():
        async with serving(agent) as address:
            leg = await pcm.dial(target_of(f"ws://{address}/call"), DIALLING)
            return await failure_of(leg.settings.connect(16_000, None))

    assert (asyncio.run(dial()).reason, upgrades) == ("unreachable", ["/call"])


def test_a_key_does_not_follow_a_redirect_out_of_tls():
    authority, seen = trustme.CA(), []
    theirs, ours = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), ssl.create_default_context()
    authority.issue_cert("127.0.0.1").configure_cert(theirs)
    authority.configure_trust(ours)

    async def in_the_clear(request):
        seen.append(request.headers.get("X-Key"))
        return web.Response()

    async def offer():
        async def redirect(_):
            raise web.HTTPTemporaryRedirect(f"http://{plain}/")

        async with serving(in_the_clear) as plain, serving(redirect, theirs) as secure:
            endpoint = Endpoint(f"https://{secure}/", {"X-Key": KEY}, 30)
            return await failure_of(endpoint.request("The offer", follows_redirects=True, ssl=ours))

    assert ("without TLS" in asyncio.run(offer()).detail, seen) == (True, [])


@pytest.mark.parametrize(
    ("kind", "reason", "failure"),
    [
        ("retell", "agent_hangup", None),
        ("retell", "error_asr", "Retell ended the call: error_asr."),
        ("retell", "credit_exhausted", "Retell ended the call: credit_exhausted. Check the account's billing."),
        ("retell", None, None),
        ("vapi", "assistant-ended-call", None),
        ("vapi", "worker-shutdown", "Vapi ended the call: worker-shutdown."),
        ("vapi", None, None),
    ],
)
def test_a_platforms_record_tells_its_own_failure_from_a_hang_up(kind, reason, failure):
    recipe, record, field = {
        "retell": (retell, "/v2/get-call/c1", "disconnection_reason"),
        "vapi": (vapi, "/call/c1", "endedReason"),
    }[kind]
    records = iter([{}, {field: reason}])

    async def api(request):
        if request.method == "POST":
            stream = {"websocketCallUrl": "ws://127.0.0.1:9/"}
            return web.json_response({"id": "c1", "call_id": "c1", "access_token": "t", "transport": stream})
        if request.path != record or reason is None:
            raise web.HTTPNotFound
        return web.json_response(next(records))

    async def ask():
        async with serving(api) as address:
            leg = await recipe.dial(target_of(f"{kind}:agent-1", api_key=KEY, base_url=f"http://{address}"), DIALLING)
            await leg.explain_the_hang_up(tape := Tape(rate=1000, length=0, ending=Ending("agent_hung_up")))
            return tape, leg.notes

    tape, notes = asyncio.run(ask())
    assert (None if tape.ending.is_the_agents else tape.ending.detail) == failure
    assert ["did not say" in text for text in (notes[-1].text, tape.line_report.hang_up_doubt)] == [reason is None] * 2
