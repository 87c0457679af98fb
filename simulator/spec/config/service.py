"""The `service` section of the config file."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from simulator.spec.loading.document import Strict, key_error
from simulator.spec.units import Milliseconds, Period, at_least
from simulator.spec.urls import BaseUrl

TOKEN_VARIABLE = "RINGTEST_API_TOKEN"


def _check_database(url: SecretStr) -> SecretStr:
    if not re.match(r"postgres(ql)?(\+psycopg)?://|sqlite:///[^:?]+$", url.get_secret_value()):
        raise ValueError("must be like postgresql://user:password@host/ringtest, or sqlite:///shared/ringtest.db")
    return url


def _check_location(url: str) -> str:
    if re.match(r"\w+:|s3/", url) and not re.fullmatch(r"s3://[a-z0-9][a-z0-9.-]*(/[\w!.*'()-][\w!.*'()/-]*)?/?", url):
        raise ValueError("must be like s3://bucket/prefix, or a folder")
    return url


class StorageSettings(Strict):
    """What is left out comes from the AWS_ variables, or from the machine's role."""

    shorthand = "url"

    url: Annotated[str, Field(min_length=1), AfterValidator(_check_location)]
    endpoint: BaseUrl | None = None
    region: str | None = None
    access_key_id: SecretStr | None = None
    secret_access_key: SecretStr | None = None

    @model_validator(mode="after")
    def _a_folder_has_no_keys(self) -> Self:
        if self.model_fields_set != {"url"} and not self.url.startswith("s3://"):
            raise key_error("url", "must be like s3://bucket/prefix, since the other keys are a bucket's")
        return self


class ServiceSettings(Strict):
    public_url: BaseUrl | None = None
    database: Annotated[SecretStr, AfterValidator(_check_database)] | None = None
    storage: StorageSettings | None = None
    retention: Annotated[Period, at_least(1000)] | None = None
    link_lifetime: Annotated[Period, at_least(1000)] = 86_400_000.0
    calls_per_worker: int = Field(50, ge=1)
    max_queued_runs: int = Field(1000, ge=1)
    drain_timeout: Milliseconds = 600_000.0
    lease: Annotated[Milliseconds, at_least(3000)] = 30_000.0
