"""The proxy that the environment names, for requests that are no part of a call. A call would have its delay added."""

from ipaddress import ip_address
from urllib.request import getproxies_environment, proxy_bypass

from yarl import URL


def proxy_for(url: str) -> str | None:
    """aiohttp's `trust_env` would read ~/.netrc too, and send loopback to the proxy."""
    parsed = URL(url)
    proxy = getproxies_environment().get(parsed.scheme)
    if not proxy or _is_loopback(parsed.host or "") or proxy_bypass(parsed.host_port_subcomponent or ""):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
