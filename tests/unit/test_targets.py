import inspect
import json
from pathlib import Path
from pkgutil import resolve_name

import pytest

from simulator.spec.config.config import load_config
from simulator.spec.errors import InputError
from simulator.spec.targets import TRANSPORTS

pytestmark = pytest.mark.usefixtures("in_tmp")

PHONE = "account_sid: AC" + "0" * 32 + ", auth_token: hunter22, caller_id: '+15555550100'"


def target(text, rest=""):
    Path("ringtest.yaml").write_text(f"targets:\n  t: {text}\n{rest}")
    return load_config(None).named_target("t")


@pytest.mark.parametrize("kind", TRANSPORTS.built_in())
def test_each_of_our_transports_names_a_function_that_dials_its_target(kind):
    transport = TRANSPORTS.load(kind)
    parameters = inspect.signature(resolve_name(transport.dial)).parameters
    assert list(parameters) == ["target", "dialling"]
    assert issubclass(transport.target, parameters["target"].annotation)


def test_keys_come_from_the_environment_unless_the_target_has_its_own(monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", "from-google\n")
    monkeypatch.setenv("GEMINI_BASE_URL", "http://127.0.0.1:9/")
    assert (target("gemini:live").key, target("gemini:live").base_url) == ("from-google", "http://127.0.0.1:9")
    assert target("{url: 'gemini:live', api_key: own}").key == "own"
    assert "from-google" not in repr(target("gemini:live"))


def test_a_missing_key_blocks_only_its_own_target():
    with pytest.raises(InputError, match=r"ringtest.yaml:2: .*VAPI_API_KEY is not set"):
        target("vapi:abc", "  local: sip:a@127.0.0.1\n")
    assert load_config(None).named_target("local").kind == "sip"
    with pytest.raises(InputError, match=r"(?s)LIVEKIT_API_KEY.*LIVEKIT_API_SECRET"):
        load_config(None).find_target("livekit+wss://host")


def test_what_is_passed_on_is_typed_as_json_would_type_it(monkeypatch):
    monkeypatch.setenv("PIN", "1234")
    written = '{a: 0.5, b: [3, true, null], c: "3", d: 0800, e: no, f: "${PIN}", g: 12345678901234567890}'
    wanted = {
        "a": 0.5,
        "b": [3, True, None],
        "c": "3",
        "d": "0800",
        "e": "no",
        "f": "1234",
        "g": "12345678901234567890",
    }
    assert target(f"{{url: 'webrtc+http://h/start', body: {written}}}").body == wanted
    room = target(f"{{url: 'livekit+ws://h', api_key: k, api_secret: s, agent_name: a, metadata: {written}}}")
    assert json.loads(room.metadata) == wanted


def test_a_hook_with_an_unset_variable_blocks_only_the_target_that_it_triggers(monkeypatch):
    rest = "  local: sip:a@127.0.0.1\nhooks: {start: {url: 'https://h/?key=${HOOK_KEY}'}}\n"
    with pytest.raises(InputError, match=r"hooks.start.url: .*HOOK_KEY is not set"):
        target("{listen: 'sip:0.0.0.0:5070', trigger: start}", rest)
    assert load_config(None).named_target("local").kind == "sip"
    monkeypatch.setenv("HOOK_KEY", "hunter22")
    monkeypatch.setenv("RINGTEST_HOOK_SECRET", "whsec_aHVudGVy")
    assert {"hunter22", "whsec_aHVudGVy"} <= set(load_config(None).named_target("t").credentials)


def test_a_phone_target_takes_the_services_public_url():
    phone = target(f"{{url: 'tel:+1 (555) 555-0199', {PHONE}}}", "service: {public_url: 'https://h/ringtest/'}\n")
    assert (phone.address, phone.public_url) == ("+15555550199", "https://h/ringtest")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("https://h/api/offer", 'Write "webrtc+"'),
        ("twillio+wss://h/", 'Did you mean "twilio"?'),
        ("webrtc+wss://h/", "webrtc+https://host/path"),
        ("whip:h", "not a valid URL"),
        ("{api_key: hunter22}", 'a mapping with a "url"'),
        ("{url: 'vapi:a/../b', api_key: hunter22}", "no slash"),
        ('{url: "vapi:a", api_key: "hunter\\n22"}', "one line"),
        ("{url: 'vapi:a', api_key: k, base_url: 'https://h/?key=hunter22'}", "cannot hold a query"),
        ("{url: 'whip+http://h/', ice_servers: ['h:3478']}", "stun:host:3478"),
        ("{url: 'whip+http://h/', ice_servers: ['turn:h']}", '"credential"'),
        ("{url: 'livekit+ws://h', api_key: k, api_secret: s, metadata: x}", '"agent_name"'),
        (f"{{url: 'tel:5550199', {PHONE}, public_url: 'https://h'}}", "country code"),
        (f"{{url: 'tel:+15555550199', {PHONE}}}", "RINGTEST_PUBLIC_URL"),
        ("sip:a:hunter22@h", 'a "password"'),
        ("sip:a@h?X-Key=hunter22", '"headers"'),
        ("{url: 'sip:a@h', password: hunter22}", "username: is required"),
        ('{url: "sip:a@h", caller_name: "A\\r\\nVia: x"}', "line break"),
        ('{url: "sip:a@h", caller_id: "a>;x"}', "is not a number"),
        ("{url: 'sip:a@h', codecs: [G729]}", 'unknown codec "G729"'),
        ("{url: 'sip:a@h', rtp_ports: 10001-10002}", "10000-10999"),
        ("{url: 'sip:a@h', public_address: example.com}", "not an IP address"),
        ("{url: 'sips:a@h', proxy: 'p;transport=udp'}", "over TLS"),
        ("{url: 'sips:a@h', ca_file: none.pem}", 'no file "none.pem"'),
        ("{url: 'sips:a@h', ca_file: ringtest.yaml}", "no certificate"),
        ("{url: 'sip:a@h', listen: 'sip:0.0.0.0'}", 'or else a "listen"'),
        ("{listen: 'sip:example.com'}", "an IP address of this machine"),
        ("{listen: 'sips:0.0.0.0'}", '"cert_file"'),
        ("{listen: 'sip:0.0.0.0', trigger: start}", 'unknown hook "start"'),
        *((f"{{listen: '{at}'}}", "a scanner's call") for at in ("sip:0.0.0.0", "sip:qa@10.0.0.5", "sip:[::]")),
        ("{listen: 'sip:127.0.0.1', public_address: 192.0.2.1}", "a scanner's call"),
        ("{listen: 'sip:0.0.0.0', accept_callers: '+15555550100'}", "a scanner's call"),
        ("{listen: 'sip:0.0.0.0', register_as: 'sip:1@h', secrets: {pin: hunter22}}", "can be called by anyone"),
        ("{listen: 'sip:0.0.0.0', accept_from: 0.0.0.0/0, secrets: {pin: hunter22}}", "lets in anyone"),
        ("{listen: 'sip:127.0.0.1', accept_callers: agent}", "not a number or a SIP address"),
    ],
)
def test_a_wrong_target_says_why_without_showing_a_secret(text, message):
    with pytest.raises(InputError, match=r"^ringtest\.yaml:2") as error:
        target(text)
    assert message in str(error.value)
    assert "hunter" not in str(error.value)
