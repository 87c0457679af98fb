"""The proxy that the environment names, for requests outside a call. In a call, a proxy would add latency."""

from urllib.request import getproxies_environment, proxy_bypass

from yarl import URL

from simulator.spec.urls import is_loopback


def proxy_for(url: str) -> str | None:
    """aiohttp's `trust_env` would read ~/.netrc too, and send loopback to the proxy."""
    parsed = URL(url)
    proxy = getproxies_environment().get(parsed.scheme)
    if not proxy or is_loopback(parsed.host) or proxy_bypass(parsed.host_port_subcomponent or ""):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
