"""Which of a page's connections `browser+` takes for the call. The page's clock and its sockets are stand-ins."""

import json

import pytest
from playwright.sync_api import sync_playwright

from simulator.transports.browser.relay import PageState, script

STAND_INS = """
let now = 0, report, reported;
performance.now = () => now;
window.setInterval = (each) => (report = each);
window.Worker = class {
  set onmessage(ready) { ready(); }
  postMessage(state) { reported = state; }
};
window.WebSocket = class extends EventTarget {
  send() {}
  close(code) { this.dispatchEvent(new CloseEvent("close", { code })); }
};
Object.assign(window, {
  state: async () => (await report(), JSON.stringify(reported)),
  microphone: () => navigator.mediaDevices.getUserMedia({ audio: true }),
  stream(socket, { messages = 100, bytes = 640, everyMs = 20 } = {}) {
    for (; messages--; now += everyMs) socket.send(new ArrayBuffer(bytes));
    return socket;
  },
  async offer() {
    const peer = new RTCPeerConnection();
    peer.addTransceiver("audio");
    await peer.setLocalDescription();
    return peer;
  },
  async agentSends(peer, direction) {
    await peer.setLocalDescription();
    const sdp = peer.localDescription.sdp.replace("a=sendrecv", `a=${direction}`).replace("actpass", "passive")
      .replace(/a=ice-ufrag:.*/, "a=ice-ufrag:agent").replace(/a=candidate.*\\r\\n/g, "");
    await peer.setRemoteDescription({ type: "answer", sdp });
    peer.getStats = async () => [{ type: "inbound-rtp", kind: "audio", id: "a", mid: "0", packetsReceived: 1 }];
    await state();
  },
});
"""
LISTEN = "const heard = await microphone();"
PAGES = {
    "a stream": (f"{LISTEN} stream(new WebSocket())", "up"),
    "a burst": (f"{LISTEN} stream(new WebSocket(), {{everyMs: 0}})", "none"),
    "heartbeats": (f"{LISTEN} stream(new WebSocket(), {{bytes: 20, everyMs: 250}})", "none"),
    "a recorder's silence": (
        f"{LISTEN} new MediaRecorder(heard).start(1000); stream(new WebSocket(), {{bytes: 20, everyMs: 1000}})",
        "up",
    ),
    "signalling": (f"{LISTEN} await offer(); stream(new WebSocket())", "connecting"),
    "a probe of the network": (f"await offer(); {LISTEN} stream(new WebSocket())", "up"),
    "a socket after WebRTC was given up": (f"{LISTEN} (await offer()).close(); stream(new WebSocket())", "up"),
    "a pair that cancels echo": (
        f"""{LISTEN} const [near, far] = [await offer(), new RTCPeerConnection()];
        await far.setRemoteDescription(near.localDescription);
        await far.setLocalDescription();
        await near.setRemoteDescription(far.localDescription);
        stream(new WebSocket()).close(1000)""",
        "closed",
    ),
    "analytics beside a call that broke": (
        f"{LISTEN} stream(new WebSocket(), {{messages: 20}}); stream(new WebSocket(), {{messages: 200}}).close(1006)",
        "broken",
    ),
    "a second connection": (
        f"{LISTEN} stream(new WebSocket()).close(1000); stream(new WebSocket(), {{messages: 20}})",
        "up",
    ),
    "an agent in a room": (f"{LISTEN} await agentSends(await offer(), 'sendonly')", "up"),
    "an agent that left the room": (
        f"{LISTEN} const peer = await offer(); await agentSends(peer, 'sendonly'); await agentSends(peer, 'inactive')",
        "closed",
    ),
    "a copy of the microphone": (
        f"{LISTEN} const copy = heard.clone(); heard.getTracks()[0].stop(); stream(new WebSocket())",
        "up",
    ),
    "the old way to ask": (
        "await new Promise((...ends) => navigator.webkitGetUserMedia({audio: true}, ...ends)); stream(new WebSocket())",
        "up",
    ),
}


@pytest.fixture(scope="module")
def tab(program):
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND", "--use-fake-device-for-media-stream", "--disable-audio-output"]
    flags.append("--autoplay-policy=no-user-gesture-required")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=flags)
        page = browser.new_context(permissions=["microphone"]).new_page()
        page.route("**/*", lambda route: route.fulfill(body="<!doctype html>", content_type="text/html"))
        given = json.dumps({"address": "", "rate": 48_000, "worker": "", "worklet": script("worklet")})
        page.add_init_script(f"{STAND_INS}(\n{script('page')}\n)({given});")
        yield page


@pytest.mark.parametrize("name", PAGES)
def test_only_what_carries_the_callers_voice_is_the_call(tab, name):
    code, link = PAGES[name]
    tab.goto("https://page.test/")
    state = PageState.model_validate_json(tab.evaluate(f"async () => {{ {code}; return state(); }}"))
    assert (state.link, state.listens) == (link, True)


def test_a_silent_caller_is_a_faint_hiss_and_never_zeros(tab):
    tab.goto("https://page.test/")
    peak = tab.evaluate(
        """async () => {
          const [track] = (await microphone()).getTracks();
          const reader = new MediaStreamTrackProcessor({ track }).readable.getReader();
          let audio;
          for (let count = 0; count < 10; count++) audio = (await reader.read()).value;
          const samples = new Float32Array(audio.numberOfFrames);
          audio.copyTo(samples, { planeIndex: 0, format: "f32-planar" });
          return Math.max(...samples);
        }"""
    )
    assert 0 < peak * 32768 <= 1
