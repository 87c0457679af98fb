"""Signs a request and each event of its body, with AWS Signature Version 4.

botocore signs requests and reads event streams, but cannot write one. The format is at
https://smithy.io/2.0/aws/amazon-eventstream.html.
"""

import struct
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256
from zlib import crc32

from botocore.auth import SIGV4_TIMESTAMP, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

EVENT_STREAM = "application/vnd.amazon.eventstream"

HeaderValue = str | bytes | datetime

_BYTES, _STRING, _TIMESTAMP = 6, 7, 8


@dataclass(frozen=True)
class AwsIdentity:
    region: str
    access_key_id: str = field(repr=False)
    secret_access_key: str = field(repr=False)
    session_token: str | None = field(repr=False)


def event_message(headers: dict[str, HeaderValue], payload: bytes) -> bytes:
    encoded = _encoded(headers)
    lengths = struct.pack("!II", 16 + len(encoded) + len(payload), len(encoded))
    message = lengths + crc32(lengths).to_bytes(4) + encoded + payload
    return message + crc32(message).to_bytes(4)


def _encoded(headers: dict[str, HeaderValue]) -> bytes:
    return b"".join(bytes([len(name)]) + name.encode() + _typed(value) for name, value in headers.items())


def _typed(value: HeaderValue) -> bytes:
    if isinstance(value, datetime):
        return struct.pack("!Bq", _TIMESTAMP, int(value.timestamp() * 1000))
    kind, data = (_STRING, value.encode()) if isinstance(value, str) else (_BYTES, value)
    return struct.pack("!BH", kind, len(data)) + data


class StreamSigner:
    """Each signature covers the one before it, so events must be sent in the order in which they are signed."""

    def __init__(self, identity: AwsIdentity, url: str) -> None:
        credentials = Credentials(identity.access_key_id, identity.secret_access_key, identity.session_token)
        self._auth = SigV4Auth(credentials, "bedrock", identity.region)
        headers = {"Content-Type": EVENT_STREAM, "X-Amz-Content-SHA256": "STREAMING-AWS4-HMAC-SHA256-EVENTS"}
        self._request = AWSRequest("POST", url, headers)
        self._auth.add_auth(self._request)
        self.headers: dict[str, str] = {name.lower(): value for name, value in self._request.headers.items()}
        self._last_signature = self.headers["authorization"].rpartition("=")[2]

    def signed(self, message: bytes, now: datetime) -> bytes:
        """`now` is in UTC. An empty message ends the stream."""
        date: dict[str, HeaderValue] = {":date": now}
        timestamp = self._request.context["timestamp"] = now.strftime(SIGV4_TIMESTAMP)
        scope = self._auth.credential_scope(self._request)
        digests = (sha256(each).hexdigest() for each in (_encoded(date), message))
        lines = ("AWS4-HMAC-SHA256-PAYLOAD", timestamp, scope, self._last_signature, *digests)
        self._last_signature = self._auth.signature("\n".join(lines), self._request)
        return event_message(date | {":chunk-signature": bytes.fromhex(self._last_signature)}, message)
