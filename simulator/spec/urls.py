"""URLs that users write."""

import ipaddress
import re
from typing import Annotated
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import AfterValidator

_PASSWORD = re.compile(r"^([\w+-]+:[^:@/]*):([^@]*)@")  # in a URL with no "//", such as sip:user:password@host


def without_secrets(url: str) -> str:
    """A URL that is safe to show: credentials and the query are left out."""
    if "://" not in url:
        return _PASSWORD.sub(r"\1@", url.partition("?")[0])
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def without_sip_password(url: str) -> str:
    return re.sub(r"(?i)^(sips?:[^:@]*):[^@]*@", r"\1@", url)


def secrets_in(url: str) -> list[str]:
    """What `without_secrets` leaves out, as written and as decoded."""
    parts = urlsplit(url)
    password = found[2] if (found := _PASSWORD.match(url)) else parts.password
    written = [password or "", *(pair.partition("=")[2] for pair in parts.query.split("&"))]
    return [*written, *map(unquote, written), *(value for _, value in parse_qsl(parts.query))]


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def check_web_url(url: str, schemes: tuple[str, ...]) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in schemes and bool(parts.hostname) and parts.port != 0 and not re.search(r"\s", url)
    except ValueError:
        valid = False
    if not valid:
        raise ValueError(f"is not a valid URL. Write it like {schemes[0]}://host/path.")
    return url


def _check_base_url(url: str) -> str:
    if re.search("[?#@]", url):
        raise ValueError("paths are added to it, so it cannot hold a query or a password")
    return url.rstrip("/")


HttpUrl = Annotated[str, AfterValidator(lambda url: check_web_url(url, ("https", "http")))]
WebSocketUrl = Annotated[str, AfterValidator(lambda url: check_web_url(url, ("wss", "ws")))]
BaseUrl = Annotated[HttpUrl, AfterValidator(_check_base_url)]
