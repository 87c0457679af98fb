"""One HTML file with its style and script inside. Its policy lets no other script run, and nothing be fetched."""

import base64
import hashlib
from collections.abc import Mapping
from functools import cache
from html import escape
from pathlib import Path

from simulator.report.text import printable

WEB = Path(__file__).with_name("web")
_SHARED = (
    *("dom", "route", "words", "charts", "matrix", "groups", "load", "inside", "verdict", "figures", "run", "trials"),
    *("experiment", "lane", "timeline", "player", "transcript", "review", "call"),
    *("ruling_book", "service", "sign_in"),
)

_ICON = (
    "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E"
    "%3Cpath d='M2 6v4M6 2v12M10 4v8M14 7v2' stroke='%232563eb' stroke-width='2.4' stroke-linecap='round'/%3E%3C/svg%3E"
)


@cache
def _script(own: tuple[Path, ...]) -> str:
    files = [*(WEB / f"{name}.js" for name in _SHARED), *own]
    return '"use strict";\n' + "\n".join(file.read_text(encoding="utf-8") for file in files)


def _hash_of(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def page(
    title: str, scripts: tuple[Path, ...], fallback: list[str], data: Mapping[str, str], styles: tuple[Path, ...] = ()
) -> str:
    """`fallback` is shown where scripts are forbidden. `data` is JSON, by the id that the script finds it under."""
    script = _script(scripts)
    style = "\n".join(file.read_text(encoding="utf-8") for file in (WEB / "style.css", WEB / "review.css", *styles))
    policy = (
        f"default-src 'none'; script-src {_hash_of(script)} 'strict-dynamic'; style-src {_hash_of(style)}; "
        "connect-src 'self'; media-src 'self' file: blob:; img-src data:; base-uri 'none'; form-action 'none'"
    )
    blocks = (
        f'<script type="application/json" id="{escape(key)}">{_inert(text)}</script>' for key, text in data.items()
    )
    lines = "".join(f"<p>{escape(printable(line))}</p>" for line in fallback)
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<title>{escape(printable(title))}</title>\n<link rel="icon" href="{_ICON}">',
            f"<style>{style}</style>\n</head>\n<body>",
            '<header id="top"></header>',
            f'<main id="main" tabindex="-1"><h1>{escape(printable(title))}</h1>{lines}</main>',
            *blocks,
            f"<script>{script}</script>\n</body>\n</html>\n",
        ]
    )


def _inert(json_text: str) -> str:
    """Escapes JSON so that no text in it can close its script element."""
    return json_text.replace("<", "\\u003c")
