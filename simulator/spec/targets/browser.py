"""An agent behind a web page's voice widget."""

from importlib.util import find_spec
from typing import Annotated, ClassVar, Self

from pydantic import AfterValidator, Field, SecretStr, StringConstraints, model_validator

from simulator.spec.loading.document import OneOrMore, Strict, key_error
from simulator.spec.targets.base import WithHeaders
from simulator.spec.urls import check_web_url

# What an element says, or a CSS selector after "css=".
Element = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]

_SCHEMES = ("browser+https", "browser+http")


class Click(Strict):
    """Something to click, or a field to click and fill in."""

    shorthand = "element"

    element: Element
    text: str | None = Field(None, repr=False)
    password: SecretStr | None = None

    @model_validator(mode="after")
    def _has_one_value(self) -> Self:
        if self.text is not None and self.password:
            raise key_error("password", 'a field takes a "text" or a "password", and not both')
        return self

    @property
    def typed(self) -> str | None:
        return self.password.get_secret_value() if self.password else self.text


class BrowserTarget(WithHeaders):
    environment: ClassVar = {"chromium": ("RINGTEST_CHROMIUM",), "sandbox": ("RINGTEST_CHROMIUM_SANDBOX",)}

    url: Annotated[str, AfterValidator(lambda url: check_web_url(url, _SCHEMES))] = Field(repr=False)
    click: OneOrMore[Click] = Field(default_factory=list, max_length=50)
    wait_for: Element | None = None  # that the page shows once the call is up
    chromium: str | None = None  # the program
    sandbox: bool = True
    max_calls: int | None = Field(1, ge=1)  # each call has a browser of its own, which needs most of a core

    @model_validator(mode="after")
    def _has_its_library(self) -> Self:
        if find_spec("playwright") is None:
            raise key_error("url", 'needs Playwright, which is ringtest\'s "browser" extra: pip install playwright')
        return self
