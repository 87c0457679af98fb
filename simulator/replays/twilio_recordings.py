"""Finds a recording in Twilio's REST API, and says where its two channels can be fetched."""

from dataclasses import dataclass
from typing import Any

from simulator.analysis.recordings.sides import ChannelName
from simulator.transports.http import Endpoint

NOT_DUAL = "exists only as a mono mix, as one made by <Record> does. Record with <Dial record> or the Calls API."

_OF_A_CONFERENCE = ("Conference", "StartConferenceRecordingAPI")


@dataclass(frozen=True)
class TwilioRecording:
    media: Endpoint
    stored_at: str | None  # in the account's own storage, where Twilio's URL has nothing
    agent_channel: ChannelName | None


async def find(account: Endpoint, sid: str) -> TwilioRecording:
    """`sid` is a recording's, a call's or a conference's. Raises ValueError and CallFailed."""
    if sid.startswith("RE"):
        found = [await _ask(account, "the recording", "Recordings", f"{sid}.json")]
    elif sid.startswith("CF"):
        found = await _recordings_of(account, "Conferences", sid)
    elif not (found := await _recordings_of(account, "Calls", sid)):
        # The recording of a <Dial> belongs to the parent call.
        parent = (await _ask(account, "the call", "Calls", f"{sid}.json")).get("parent_call_sid")
        found = await _recordings_of(account, "Calls", str(parent)) if parent else []
    if not (finished := [each for each in found if each.get("status") == "completed"]):
        raise ValueError("has no finished recording")
    recording = max(finished, key=_usefulness)
    if recording.get("encryption_details"):
        raise ValueError("is encrypted with the account's public key. Decrypt it, and give the file.")
    # "channels" is only what a plain download gives. Twilio keeps both, even of a recording that was ordered as mono.
    media = account.at("Recordings", f"{recording.get('sid')}.wav")
    media = Endpoint(f"{media.url}?RequestedChannels=2", media.headers, media.timeout_s)
    url = str(recording.get("media_url") or "")
    is_elsewhere = url and "/2010-04-01/Accounts/" not in url
    return TwilioRecording(media, url if is_elsewhere else None, await _agent_channel(account, recording))


def _usefulness(recording: dict[str, Any]) -> tuple[bool, bool, int]:
    is_one_side = recording.get("source") == "RecordVerb"
    return not is_one_side, recording.get("channels") == 2, int(recording.get("duration") or 0)


async def _agent_channel(account: Endpoint, recording: dict[str, Any]) -> ChannelName | None:
    """A call's first channel is its parent leg. A conference's is whoever joined first, which may be the agent."""
    if recording.get("source") in _OF_A_CONFERENCE or not (sid := recording.get("call_sid")):
        return None
    call = await _ask(account, "the call", "Calls", f"{sid}.json")
    return "right" if call.get("direction") == "inbound" else None  # on the way out, either may be dialled first


async def _recordings_of(account: Endpoint, kind: str, sid: str) -> list[dict[str, Any]]:
    listed = (await _ask(account, "the recordings", kind, sid, "Recordings.json")).get("recordings")
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


async def _ask(account: Endpoint, what: str, *path: str) -> dict[str, Any]:
    reply = (await account.at(*path).request(f"Asking Twilio for {what}", "GET")).find()
    return reply if isinstance(reply, dict) else {}
