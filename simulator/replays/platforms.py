"""Fetches a recording: from a URL, or by a call's id from Vapi, Retell or Twilio."""

import base64
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import aiohttp

from simulator.analysis.recordings.sides import ChannelName
from simulator.audio.codecs.decoding import MAX_FILE_BYTES
from simulator.redaction.credentials import masker
from simulator.replays import twilio_recordings
from simulator.replays.transcripts import TranscriptEntry, entries_in
from simulator.spec.errors import InputError, Problem
from simulator.spec.targets import TRANSPORTS
from simulator.spec.urls import check_web_url, secrets_in, without_secrets
from simulator.transports.base import CallFailed
from simulator.transports.http import Endpoint, failure, refusal

_CALL_ID = re.compile(r"(vapi|retell|twilio):(.*)")
_KEY_VARIABLES = ("VAPI_API_KEY", "RETELL_API_KEY", "TWILIO_AUTH_TOKEN")
_SILENCE_S = 30


@dataclass(frozen=True)
class Fetched:
    recording: Path
    agent_file: Path | None = None
    agent_channel: ChannelName | None = None
    turns: tuple[TranscriptEntry, ...] = ()  # by which the channels can be told apart


def is_remote(source: str) -> bool:
    return bool(re.match(r"https?://", source) or _CALL_ID.fullmatch(source))


async def fetch(source: str, scratch: Path, name: str = "recording") -> Fetched:
    """Raises InputError."""
    by_id = _CALL_ID.fullmatch(source)
    keys = [value for name, value in os.environ.items() if name in _KEY_VARIABLES]
    try:
        if not by_id:
            return await _with_twilios_login(source, scratch) or Fetched(await _download(source, {}, scratch / name))
        if not re.fullmatch(r"[\w-]{1,100}", by_id[2], re.ASCII):
            raise ValueError(f'needs a call\'s id after "{by_id[1]}:"')
        if by_id[1] == "twilio":
            return await _from_twilio(by_id[2], scratch)
        return await {"vapi": _from_vapi, "retell": _from_retell}[by_id[1]](by_id[2], scratch)
    except CallFailed as error:
        status, message = error.ending.status, error.ending.detail
        message += " The link or the id is wrong, or has expired." if status in (404, 410) else ""
        message += " Check the key, or whether the link has expired." if status in (401, 403) else ""
    except ValueError as error:
        message = str(error)
    except OSError as error:
        message = f"cannot be saved: {error.strerror}"
    raise InputError(Problem(masker([*keys, *secrets_in(source)])(message)[:600], without_secrets(source)))


async def _from_vapi(call_id: str, scratch: Path) -> Fetched:
    api = _api("vapi", {"Authorization": f"Bearer {_variable('VAPI_API_KEY')}"}).at("call", call_id)
    call = await api.request("Asking Vapi for the call", "GET")
    files = []
    for side in ("customer", "assistant"):
        try:
            files.append(await _download(api.at(f"{side}-recording").url, api.headers, scratch / side))
        except CallFailed:  # with the user's own storage, only the call says where it is
            if not (url := call.find("artifact", "recording", "mono", f"{side}Url")):
                why = "The call may not have ended, or was not recorded."
                raise ValueError(f"has no recording of each side. {why}") from None
            files.append(await _download(str(url), {}, scratch / side))
    return Fetched(files[0], files[1])


async def _from_retell(call_id: str, scratch: Path) -> Fetched:
    api = _api("retell", {"Authorization": f"Bearer {_variable('RETELL_API_KEY')}"})
    call = await api.at("v2", "get-call", call_id).request("Asking Retell for the call", "GET")
    if not (url := call.find("recording_multi_channel_url")):
        raise ValueError("has no two-channel recording. The call may not have ended, or its data is not stored.")
    turns: list[TranscriptEntry] = []
    with suppress(ValueError):
        turns = entries_in(call.find("transcript_object"))
    return Fetched(await _download(str(url), {}, scratch / "recording"), turns=tuple(turns))


async def _from_twilio(sid: str, scratch: Path, of_account: str | None = None) -> Fetched:
    account = _variable("TWILIO_ACCOUNT_SID")
    basic = base64.b64encode(f"{account}:{_variable('TWILIO_AUTH_TOKEN')}".encode()).decode()
    api = _api("tel", {"Authorization": f"Basic {basic}"}).at("2010-04-01", "Accounts", of_account or account)
    found = await twilio_recordings.find(api, sid)
    url, headers = (found.stored_at, {}) if found.stored_at else (found.media.url, found.media.headers)
    try:
        return Fetched(await _download(url, headers, scratch / "recording"), agent_channel=found.agent_channel)
    except CallFailed as error:
        if found.stored_at and error.ending.status in (401, 403):
            where = without_secrets(found.stored_at)
            raise ValueError(f"is in private storage, at {where}. Give the file, or a signed link to it.") from None
        if not found.stored_at and error.ending.status == 400:
            raise ValueError(twilio_recordings.NOT_DUAL) from None
        raise


async def _with_twilios_login(url: str, scratch: Path) -> Fetched | None:
    """For a callback's RecordingUrl. Fetched as it is, that may need a login, and may be mixed down to mono.

    None for any other URL, and for a recording that our login cannot read, which may still be public.
    """
    if not all(os.environ.get(name, "").strip() for name in ("TWILIO_ACCOUNT_SID", "TWILIO_AUTH_TOKEN")):
        return None
    base = re.escape(_api("tel", {}).url.rstrip("/"))
    path = r"/2010-04-01/Accounts/(?P<account>AC\w+)/Recordings/(?P<sid>RE\w+)(\.wav|\.mp3|\.json)?(\?.*)?"
    if not (named := re.fullmatch(base + path, url, re.ASCII)):
        return None
    try:
        return await _from_twilio(named["sid"], scratch, named["account"])
    except CallFailed as error:
        if error.ending.status in (401, 403, 404):
            return None
        raise


def _variable(name: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise ValueError(f"the environment variable {name} is not set")
    return value


def _api(kind: str, headers: Mapping[str, str]) -> Endpoint:
    target = TRANSPORTS.load(kind).target
    base = os.environ.get(target.environment["base_url"][0]) or target.model_fields["base_url"].default
    return Endpoint(check_web_url(base, ("https", "http")), headers, _SILENCE_S, advises=False)


async def _download(url: str, headers: Mapping[str, str], path: Path) -> Path:
    """On a redirect to another origin, aiohttp leaves the Authorization header behind."""
    timeout = aiohttp.ClientTimeout(sock_connect=_SILENCE_S, sock_read=_SILENCE_S)
    try:
        async with (
            aiohttp.ClientSession(timeout=timeout) as session,
            session.get(check_web_url(url, ("https", "http")), headers=headers) as response,
        ):
            if response.status != 200:
                raise CallFailed(refusal("The download", response.status, advises=False))
            if response.content_type == "text/html":
                raise ValueError("leads to a web page, and not to audio. It may need a sign-in.")
            with path.open("wb") as file:
                async for piece in response.content.iter_any():
                    if file.tell() + len(piece) > MAX_FILE_BYTES or (response.content_length or 0) > MAX_FILE_BYTES:
                        raise ValueError("is larger than the limit of 1 GB")
                    file.write(piece)
    except (aiohttp.ClientError, TimeoutError) as error:
        raise CallFailed(failure("The download", error, _SILENCE_S)) from None
    return path
