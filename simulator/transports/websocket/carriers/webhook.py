"""A carrier's requests to the agent: to the webhook that says where to stream a call, and to that stream."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from yarl import URL

from simulator.spec.targets.carriers import CarrierTarget
from simulator.tape.tape import Ending
from simulator.transports.base import CallFailed, Dialling
from simulator.transports.http import Endpoint, Reply

_MAX_REDIRECTS = 5
_OVER_TLS = ("https", "wss")

Form = Mapping[str, str]
Signer = Callable[[str, Form], Mapping[str, str]]  # from a URL and any form that is posted to it, the headers


def refused(why: str) -> CallFailed:
    return CallFailed(Ending("rejected", why))


def checked_stream_url(url: object, where: str) -> str:
    try:
        if isinstance(url, str) and (parts := URL(url.strip())).scheme in ("wss", "ws") and parts.host:
            return url.strip()
    except ValueError:
        pass
    raise refused(f"The webhook's {where} has a bad URL: it must begin with wss://.")


@dataclass(frozen=True)
class CarrierRequests:
    target: CarrierTarget
    dialling: Dialling
    sign: Signer = lambda _url, _form: {}

    def to(self, url: str, form: Form | None = None, headers: Form | None = None) -> Endpoint:
        """The target's own headers go only to its own host, and never from TLS to plain text."""
        here, there = URL(self.target.address), URL(url)
        is_trusted = there.host == here.host and (there.scheme in _OVER_TLS or here.scheme not in _OVER_TLS)
        own = self.target.header_values if is_trusted else {}
        carriers = {**self.sign(url, form or {}), **(headers or {})}
        replaced = {name.lower() for name in carriers}
        kept = {name: value for name, value in own.items() if name.lower() not in replaced}
        return Endpoint(url, kept | carriers, self.target.ring_timeout_s).for_call(self.dialling)

    async def ask(self, what: str, method: str, url: str, form: Form) -> Reply:
        if method == "GET":
            return await self.to(str(URL(url).update_query(form))).request(what, "GET", follows_redirects=True)
        return await self.to(url, form).request(what, follows_redirects=True, data=form)

    async def stream_element(self, markup: str, method: str, form: Form, find: Callable[[Element], Element]) -> Element:
        """Follows the webhook's XML. `find` picks the <Stream> or the <Redirect> that decides a <Response>."""
        url = self.target.address
        for _ in range(_MAX_REDIRECTS):
            reply = await self.ask(f"The {markup} webhook", method, url, form)
            try:
                response = ElementTree.fromstring(reply.text.strip())
            except ElementTree.ParseError as error:
                raise refused(f"The webhook's reply is not {markup}: {error}.") from None
            verb = find(response if response.tag == "Response" else Element("Response"))
            if verb.tag == "Stream":
                return verb
            try:
                url, method = str(reply.url.join(URL((verb.text or "").strip()))), verb.get("method", "POST").upper()
            except ValueError as error:
                raise refused(f"The webhook's <Redirect> has a bad URL: {error}.") from None
        raise refused(f"The webhook's {markup} redirected more than {_MAX_REDIRECTS} times.")
