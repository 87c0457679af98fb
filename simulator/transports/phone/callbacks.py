"""The addresses at which Twilio reaches one call. They follow from its token, so any process can check a request."""

from dataclasses import dataclass

from aiohttp import web

from simulator.spec.targets.hosted import PhoneTarget

CALLBACKS_PATH = "/twilio/"


@dataclass(frozen=True)
class Callbacks:
    target: PhoneTarget
    token: str

    @property
    def twiml_url(self) -> str:
        return f"{self._root}/twiml"

    @property
    def status_url(self) -> str:
        return f"{self._root}/status"

    @property
    def stream_url(self) -> str:
        return f"ws{self._root.removeprefix('http')}/stream"

    @property
    def twiml(self) -> str:
        from twilio.twiml.voice_response import VoiceResponse

        twiml = VoiceResponse()
        twiml.connect().stream(url=self.stream_url)
        return str(twiml)

    def is_signed(self, request: web.Request, urls: list[str], form: object) -> bool:
        from twilio.request_validator import RequestValidator

        validator = RequestValidator(self.target.auth_token.get_secret_value())
        signature = request.headers.get("X-Twilio-Signature", "")
        return signature.isascii() and any(validator.validate(url, form, signature) for url in urls)

    @property
    def _root(self) -> str:
        return f"{self.target.public_url}{CALLBACKS_PATH}{self.token}"
