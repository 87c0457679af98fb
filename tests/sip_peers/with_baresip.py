"""Audio both ways with baresip, which writes down what it heard."""

import asyncio
import re

import numpy as np
import pytest
from scipy.signal import correlate, resample_poly

from tests.sip_peers.lab import LINE, assert_ended, case, messages_of, notes_of
from tests.support.sound import read_wav, silence, speech, write_wav

CONFIG = """
sip_listen 127.0.0.1:{port}
sip_certificate {certificate}
rtp_ports {rtp_ports}
net_interface 127.0.0.1
dns_server 127.0.0.1:{dead_port}
audio_source aufile,agent.wav
audio_player aubridge,nil
audio_alert aubridge,nil
ausrc_channels 1
opus_stereo no
opus_sprop_stereo no
opus_complexity 2
ctrl_tcp_listen 127.0.0.1:{control_port}
module_path /usr/lib/baresip/modules
module g711.so
module g722.so
module opus.so
module srtp.so
module aufile.so
module aubridge.so
module sndfile.so
module rtcpsummary.so
module_tmp account.so
module_app menu.so
module_app ctrl_tcp.so
"""
RATES = {"PCMU": 8000, "PCMA": 8000, "G722": 16_000, "opus": 48_000}


class Baresip:
    def __init__(self, lab, codec, srtp):
        self._lab, self.port, self._control_port = lab, lab.port(), lab.port()
        self.rate = RATES[codec]
        self.greeting = speech("Hello and good morning.", 16_000)
        signal = np.concatenate([silence(1, 16_000), self.greeting, silence(30, 16_000)])
        write_wav(lab.folder / "agent.wav", resample_poly(signal, self.rate, 16_000), self.rate)
        ports = {"port": self.port, "dead_port": self.port + 3, "control_port": self._control_port}
        ports["rtp_ports"] = f"{(media := lab.port())}-{media + 3}"  # or it picks from 1024-49152, the lab's included
        (lab.folder / "config").write_text(CONFIG.format(certificate=lab.shared.cert_file, **ports))
        account = f"<sip:agent@127.0.0.1>;regint=0;answermode=auto;audio_codecs={codec}/{self.rate}/1"
        (lab.folder / "accounts").write_text(account + ";mediaenc=srtp-mand" * srtp + "\n")

    async def start(self):
        await self._lab.start(["baresip", "-f", self._lab.folder], "baresip", self._control_port)
        _, self._control = await asyncio.open_connection("127.0.0.1", self._control_port)
        self._lab.on_leaving(self._control.close)
        return self

    def command(self, name, argument=""):
        text = f'{{"command": "{name}", "params": "{argument}"}}'
        self._control.write(f"{len(text)}:{text},".encode())

    async def log_after_the_call(self):
        await self._lab.until(lambda: "terminated" in self._lab.log("baresip"))
        return self._lab.log("baresip")

    def assert_heard_both_ways(self, result):
        channels, rate = read_wav(self._lab.folder / result.recording)
        (dump,) = self._lab.folder.glob("dump-*-dec.wav")
        heard, heard_rate = read_wav(dump)
        line = result.events[0]
        said = channels[round(line.start_ms * rate / 1000) : round(line.end_ms * rate / 1000), 0]
        assert rate == min(self.rate, 16_000)
        assert likeness(said, resample_poly(heard[:, 0], rate, heard_rate), rate) > 0.8
        assert likeness(resample_poly(self.greeting, rate, 16_000), channels[:, 1], rate) > 0.8


def likeness(clip, recording, rate):
    """The median over its tenths of a second, since a busy machine may shift one against the next."""
    size, best = rate // 10, []
    energy = np.convolve(recording**2, np.ones(size), "valid") + 1e-6
    for piece in clip[: len(clip) // size * size].reshape(-1, size):
        best.append((correlate(recording, piece, "valid") / np.sqrt(energy * (piece @ piece + 1e-9))).max())
    return np.median(best)


@case(
    ("PCMU", "udp"), ("PCMA", "tls"), ("G722", "udp"), ("opus", "tcp"), ("PCMU", "udp", "srtp"), ("G722", "tls", "srtp")
)
async def audio_and_keys(lab, codec, way, srtp=""):
    baresip = await Baresip(lab, codec, bool(srtp)).start()
    url = f"sip:agent@127.0.0.1:{baresip.port + (way == 'tls')};transport={way}"
    steps = [LINE, {"dtmf": "10#", "reply": False}, {"expect": {"dtmf": "7*7"}}, {"wait": "2s"}]

    def press_back(step):
        if step == 1:
            asyncio.get_running_loop().call_later(0.3, baresip.command, "sndcode", "7*7")

    result = await lab.call(
        {"url": url, "ca_file": lab.shared.ca_file}, steps, greeting="required", on_progress=press_back
    )
    log = await baresip.log_after_the_call()
    assert (result.verdict, result.end_reason) == ("pass", "caller_hung_up"), messages_of(result)
    assert notes_of(result, "connection")[-1].startswith(f"{codec} over {'SRTP' if srtp else 'plain RTP'}")
    baresip.assert_heard_both_ways(result)
    spoken_ms = result.agent_speech[-1].end_ms - result.agent_speech[0].start_ms
    assert spoken_ms == pytest.approx(len(baresip.greeting) / 16, abs=200)
    assert re.findall(r"received event: '(.)' \(end=1\)", log) == ["1", "0", "#"]
    assert ("SRTP is Enabled" in log) == bool(srtp)
    assert re.search(r"EX=BareSip;.*PR=[1-9].*PL=0,0", log), "baresip read no RTCP of ours"
    assert result.health.caller_packets_lost == 0


@case()
async def baresip_calls_holds_and_transfers(lab):
    baresip, port = await Baresip(lab, "G722", srtp=True).start(), lab.port()
    target = {"listen": f"sip:127.0.0.1:{port}"}
    steps = [LINE, {"expect": {"transfer": "+1 555 555 0123"}, "timeout": "30s"}]
    await lab.prepare(target, steps, greeting="required")
    loop = asyncio.get_running_loop()

    def after_our_line(step):
        if step == 0:
            for delay_s, *command in ((2, "hold"), (3, "resume"), (4, "transfer", "sip:+15555550123@127.0.0.1:9")):
                loop.call_later(delay_s, baresip.command, *command)

    loop.call_later(1, baresip.command, "dial", f"sip:qa@127.0.0.1:{port}")
    result = await lab.call(target, steps, greeting="required", on_progress=after_our_line)
    await baresip.log_after_the_call()
    assert_ended(result, "transferred")
    assert (result.verdict, notes_of(result, "hold")[:2]) == ("pass", ["began", "ended"]), messages_of(result)
    assert "200 OK (NOTIFY)" in [rung.message for rung in result.sip_ladder if not rung.sent]
    baresip.assert_heard_both_ways(result)
