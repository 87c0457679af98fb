"""The user's own systems that ringtest posts to."""

import base64
from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr

from simulator.spec.loading.document import Strict
from simulator.spec.units import Timeout
from simulator.spec.urls import HttpUrl, secrets_in

SECRET_VARIABLE = "RINGTEST_HOOK_SECRET"


def _check_signing_secret(secret: SecretStr) -> SecretStr:
    encoded = secret.get_secret_value().removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        key = b""
    if not key:
        raise ValueError('must be base64, as Standard Webhooks specifies: echo "whsec_$(openssl rand -base64 32)"')
    return secret


SigningSecret = Annotated[SecretStr, AfterValidator(_check_signing_secret)]


class Hook(Strict):
    url: HttpUrl = Field(repr=False)
    secret: SigningSecret | None = None
    timeout: Timeout = 30_000.0

    @property
    def credentials(self) -> list[str]:
        return [*secrets_in(self.url), *([self.secret.get_secret_value()] if self.secret else [])]
