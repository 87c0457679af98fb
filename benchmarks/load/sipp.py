"""SIPp plays the caller's side of one of our calls to the same far end. It does not listen."""

from pathlib import Path

from benchmarks.load.watch import Watched, watch
from simulator.audio.codecs.files import read_recording
from simulator.audio.codecs.g711 import PCMU
from tests.sip_peers import sipp

_DIALOG = [
    "Via: SIP/2.0/UDP [local_ip]:[local_port];branch=[branch]",
    "From: <sip:sipp@[local_ip]>;tag=[call_number]",
    "Call-ID: [call_id]",
    "Max-Forwards: 70",
    sipp.CONTACT,
]


def stream(folder: Path, url: str, calls: int, recording: Path) -> Watched:
    channels, rate = read_recording(recording)
    (audio := folder / "caller.ulaw").write_bytes(PCMU.encode(channels[:, 0].copy()).tobytes())
    offer = sipp.sdp(port="[rtpstream_audio_port]")
    steps = [
        sipp.send([f"INVITE {url} SIP/2.0", *_DIALOG, f"To: <{url}>", "CSeq: 1 INVITE"], offer, repeats=True),
        *(sipp.expect(status, options='optional="true"') for status in (100, 180)),
        sipp.expect(200, options='rrs="true"'),
        sipp.send(["ACK [next_url] SIP/2.0", *_DIALOG, "[last_To:]", "CSeq: 1 ACK"]),
        f'<nop><action><exec rtp_stream="{audio},1,0"/></action></nop>',
        sipp.pause(len(channels) / rate),
        sipp.send(["BYE [next_url] SIP/2.0", *_DIALOG, "[last_To:]", "CSeq: 2 BYE"], repeats=True),
        sipp.expect(200),
    ]
    (scenario := folder / "sipp.xml").write_text(f'<?xml version="1.0"?>\n<scenario>{"".join(steps)}</scenario>')
    loopback = ["-i", "127.0.0.1", "-mi", "127.0.0.1", "-ci", "127.0.0.1"]
    command = [
        "sipp",
        url.partition("@")[2],
        "-sf",
        scenario,
        *loopback,
        "-m",
        calls,
        "-l",
        calls,
        "-r",
        50,
        "-nostdin",
    ]
    sent_before = _datagrams_sent()
    watched = watch(command, folder)
    frames = calls * len(channels) // 160
    if watched.exit_code or _datagrams_sent() - sent_before < 2 * 0.98 * frames:
        raise SystemExit(f"SIPp's calls did not all carry their audio: {(folder / 'stderr').read_text()}")
    return watched


def _datagrams_sent() -> int:
    names, values = (
        line.split() for line in Path("/proc/net/snmp").read_text().splitlines() if line.startswith("Udp:")
    )
    return int(values[names.index("OutDatagrams")])
