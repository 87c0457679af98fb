"""SIP addresses that we call, and those on which the agent calls us."""

import ipaddress
import re
import ssl
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationInfo, model_validator

from simulator.spec.config.hooks import Hook
from simulator.spec.errors import unknown
from simulator.spec.frameworks import Framework
from simulator.spec.loading.document import OneOrMore, key_error, listed
from simulator.spec.loading.references import resolve_file
from simulator.spec.readers import named_config
from simulator.spec.targets.base import CONTROL_CHARACTER, TargetContext, WithHeaders
from simulator.spec.targets.hosted import RetellTarget
from simulator.spec.targets.sip_uri import SipUri, phone_number_in, read_uri
from simulator.spec.urls import is_loopback

CODEC_RATES = {"PCMU": 8000, "PCMA": 8000, "G722": 16_000, "opus": 16_000}  # the sample rate of a call in each

_MAX_HEADER_BYTES = 8000
_SET_BY_SIP = {"via", "from", "to", "call-id", "cseq", "contact", "max-forwards", "content-length", "content-type"}
_OPTION_FOR_HEADER = {"from": "caller_id", "route": "proxy"}
_PLATFORMS: dict[str, Framework] = {"sip.vapi.ai": "vapi", "sip.eu.vapi.ai": "vapi", "sip.retellai.com": "retell"}


def _check_address(url: str) -> str:
    uri = read_uri(url)
    if uri.password is not None:
        raise ValueError('a SIP address must not hold a password. Give the target a "username" and a "password".')
    if str(uri) != url:
        raise ValueError('a SIP address takes nothing after a "?". Give the target "headers".')
    if not url.isascii():
        raise ValueError("a SIP address is in ASCII. Write other characters with % escapes.")
    if uri.parameters.get("transport", "tls") not in ("udp", "tcp", "tls"):
        raise ValueError("its transport must be udp, tcp or tls")
    if uri.scheme == "sips" and uri.parameters.get("transport") == "udp":
        raise ValueError("sips: is over TLS, so its transport cannot be udp")
    return url


def _check_server(server: str) -> str:
    return _check_address(server if re.match("(?i)sips?:", server) else f"sip:{server}")


def _check_own_address(url: str) -> str:
    if not re.match("(?i)sips?:", url):
        raise ValueError("is not a SIP address. Write it like sip:0.0.0.0:5070.")
    return _check_address(url)


def _check_account(url: str) -> str:
    if not read_uri(_check_address(url)).user:
        raise ValueError("needs the user to register as. Write it like sip:1001@pbx.example.com.")
    return url


def _check_caller_id(caller: str) -> str:
    if re.match("(?i)sips?:", caller):
        return _check_address(caller)
    user = re.sub(r"[ ()-]", "", caller) if re.fullmatch(r"\+?[0-9 ()-]+", caller) else caller
    if not re.fullmatch(r"[\w+.~*!-]+", user, re.ASCII):
        raise ValueError("is not a number, a user's name or a SIP address. Write it like +15555550100.")
    return user


def _check_accepted_caller(caller: str) -> str:
    if re.match("(?i)sips?:", caller):
        return _check_address(caller)
    if not phone_number_in(caller):
        raise ValueError("is not a number or a SIP address. Write it like +15555550100 or sip:agent@pbx.example.com.")
    return caller


def _check_one_line(text: str) -> str:
    if CONTROL_CHARACTER.search(text):
        raise ValueError("cannot hold a line break or a control character")
    return text


def _check_public_address(address: str) -> str:
    try:
        return address if address in ("auto", "off") else str(ipaddress.ip_address(address))
    except ValueError:
        raise ValueError('is not an IP address, "auto" or "off"') from None


def _check_network(network: str) -> str:
    try:
        return str(ipaddress.ip_network(network, strict=False))
    except ValueError:
        raise ValueError("is not an address or a network. Write it like 192.0.2.7 or 192.0.2.0/24.") from None


def _codec_named(name: str) -> str:
    spellings = {known.lower(): known for known in CODEC_RATES}
    if found := spellings.get(name.lower().replace(".", "")):
        return found
    raise ValueError(unknown("codec", name, CODEC_RATES))


def _read_ports(written: Any) -> Any:
    found = re.fullmatch(r"([0-9]{1,5}) *- *([0-9]{1,5})", "-".join(map(str, listed(written))))
    first, last = map(int, found.groups()) if found else (0, 0)
    if not 1024 <= first + first % 2 < last < 65_536:
        advice = "Write it like 10000-10999."
        raise ValueError(f"needs a range from 1024 up, with room for an even port and the next. {advice}")
    return first, last


def _look_up_hook(name: Any, info: ValidationInfo) -> Hook:
    context: TargetContext | None = info.context
    if context is None or not isinstance(name, str):
        raise ValueError('must be the name of one of the "hooks"')
    return context.find_hook(name)


_Ports = Annotated[tuple[int, int], BeforeValidator(_read_ports, json_schema_input_type=str | list[int])]
_Address = Annotated[str, AfterValidator(_check_address)]
_Server = Annotated[str, AfterValidator(_check_server)]
_Text = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_check_one_line)]
_File = Annotated[str, AfterValidator(resolve_file)]


class SipLine(WithHeaders):
    codecs: OneOrMore[Annotated[str, AfterValidator(_codec_named)]] = Field(list(CODEC_RATES), min_length=1)
    srtp: Literal["auto", "required", "off"] = "auto"
    username: _Text | None = None
    password: SecretStr | None = None
    register_as: Annotated[str, AfterValidator(_check_account)] | None = None
    proxy: _Server | None = None
    public_address: Annotated[str, AfterValidator(_check_public_address)] | None = None
    rtp_ports: _Ports | None = None
    ca_file: _File | None = None
    verify_tls: bool = True
    cert_file: _File | None = None
    key_file: _File | None = None

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for name in self.headers:
            if option := _OPTION_FOR_HEADER.get(name.lower()):
                raise key_error("headers", f'"{name}" is set by the call itself. Use the option "{option}".')
            if name.lower() in _SET_BY_SIP:
                raise key_error("headers", f'"{name}" is set by the call itself')
        if len(str(self.header_values).encode()) > _MAX_HEADER_BYTES:
            raise key_error("headers", f"are over the limit of {_MAX_HEADER_BYTES:,} bytes")
        if (self.username is None) != (self.password is None):
            raise key_error("username" if self.password else "password", "is required: the two go together")
        if self.key_file and not self.cert_file:
            raise key_error("key_file", 'needs a "cert_file"')
        if self.ca_file or self.cert_file:
            self.tls_context(is_server=False)
        return self

    def tls_context(self, *, is_server: bool) -> ssl.SSLContext:
        try:
            purpose = ssl.Purpose.CLIENT_AUTH if is_server else ssl.Purpose.SERVER_AUTH
            context = ssl.create_default_context(purpose, cafile=self.ca_file)
        except OSError:
            raise key_error("ca_file", "holds no certificate in PEM form") from None
        if not self.verify_tls:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        try:
            if self.cert_file:
                context.load_cert_chain(self.cert_file, self.key_file, password="")  # or OpenSSL would ask for one
        except OSError:
            message = 'needs a PEM certificate, and its unlocked key here or in "key_file"'
            raise key_error("cert_file", message) from None
        return context

    @property
    def public_host(self) -> str | None:
        """The `public_address`, if it is an address."""
        return None if self.public_address in ("auto", "off") else self.public_address

    def offers_srtp_first(self, transport: str) -> bool:
        return self.srtp == "required" or (self.srtp == "auto" and transport == "tls")

    @property
    def line_rates(self) -> list[int]:
        return sorted({CODEC_RATES[codec] for codec in self.codecs})


class _CalledLine(SipLine):
    caller_id: Annotated[_Text, AfterValidator(_check_caller_id)] | None = None
    caller_name: _Text | None = None
    sip_port: int = Field(0, ge=0, le=65_535)

    @property
    def uri(self) -> SipUri:
        return read_uri(self.url)

    @model_validator(mode="after")
    def _keeps_tls(self) -> Self:
        by_proxy = read_uri(self.proxy).named_transport if self.proxy else None
        if self.uri.scheme == "sips" and by_proxy not in (None, "tls"):
            raise key_error("proxy", "must be reached over TLS, since the address begins with sips:")
        return self


class SipTarget(_CalledLine):
    hints: ClassVar = {
        "transport": "goes in the address. Write it like sip:agent@host;transport=tcp.",
        "trigger": 'is for an agent that calls out. Write "listen" in place of "url".',
    }

    url: _Address = Field(repr=False)

    @property
    def known_framework(self) -> Framework | None:
        return self.framework or _PLATFORMS.get(self.uri.host.lower())


class RetellSipTarget(_CalledLine, RetellTarget):
    environment: ClassVar = RetellTarget.environment
    only_framework: ClassVar = "retell"

    server: _Server = "sip:sip.retellai.com;transport=tcp"

    @property
    def uri(self) -> SipUri:
        return read_uri(self.server)


class ListenTarget(SipLine):
    url: str = Field("", repr=False)
    listen: Annotated[str, AfterValidator(_check_own_address)]
    trigger: Annotated[Hook | None, BeforeValidator(_look_up_hook, json_schema_input_type=str)] = None
    accept_from: OneOrMore[Annotated[str, AfterValidator(_check_network)]] = Field(default_factory=list)
    accept_callers: OneOrMore[Annotated[str, AfterValidator(_check_accepted_caller)]] = Field(default_factory=list)

    @model_validator(mode="before")
    @classmethod
    def _is_not_a_url(cls, given: dict[str, Any]) -> dict[str, Any]:
        if "listen" not in given:
            raise key_error("url", f"is written in {named_config()}, like {{listen: sip:0.0.0.0:5070, trigger: HOOK}}.")
        return given

    @model_validator(mode="after")
    def _can_be_listened_on(self) -> Self:
        try:
            ipaddress.ip_address("127.0.0.1" if self.uri.host == "localhost" else self.uri.host)
        except ValueError:
            raise key_error("listen", "needs an IP address of this machine, such as sip:0.0.0.0:5070") from None
        if self.uri.named_transport == "tls" and not self.cert_file:
            raise key_error("listen", 'is over TLS, so the target needs a "cert_file"')
        for option in ("proxy", *(["public_address"] if self.public_address == "auto" else [])):
            if getattr(self, option) and not self.register_as:
                raise key_error(option, 'needs a server to talk to. Add "register_as".')
        return self

    @model_validator(mode="after")
    def _can_tell_the_agent_from_other_callers(self) -> Self:
        if not (self.is_local or self.trigger or self.register_as or self.accept_from):
            raise key_error(
                "listen",
                "is open to other machines, and a scanner's call would be taken for the agent's. Add a \"trigger\", "
                '"register_as", or the agent\'s addresses as "accept_from". For a local agent, listen on 127.0.0.1.',
            )
        if not self.secrets or self.accept_callers:
            return self
        remedy = 'who would hear the target\'s "secrets". Add the agent\'s number as "accept_callers"'
        if self.register_as and not self.trigger:
            raise key_error("register_as", f'can be called by anyone, {remedy}, or a "trigger".')
        if any(each.endswith("/0") for each in self.accept_from):
            raise key_error("accept_from", f"lets in anyone, {remedy}, or list only its addresses.")
        return self

    @property
    def is_local(self) -> bool:
        """With a public address, something forwards other machines' calls to loopback."""
        return is_loopback(self.uri.host) and self.public_address in (None, "off")

    @property
    def kind(self) -> str:
        return "listen"

    @property
    def address(self) -> str:
        return self.register_as or self.listen

    @property
    def uri(self) -> SipUri:
        return read_uri(self.listen)

    @property
    def credentials(self) -> list[str]:
        return super().credentials + (self.trigger.credentials if self.trigger else [])


CalledTarget = SipTarget | RetellSipTarget
