"""Web pages with a voice widget: the example's, on WebRTC, and one on a WebSocket, in a frame of another site."""

from pathlib import Path

from aiohttp import web

from simulator.agent.dialects import AgentDialect
from tests.far_ends.line import Line, require
from tests.far_ends.self_hosted import ROOT, require_key

routes = web.RouteTableDef()
EXAMPLE = Path(__file__).parents[2] / "examples" / "voice_page" / "index.html"

_STRICT = {"Content-Security-Policy": "default-src 'self'; require-trusted-types-for 'script'"}
_HOST_PAGE = """<!doctype html><title>Shop</title>
<dialog><form method="dialog"><input aria-label="Your name" required><button>Let&rsquo;s go</button></form></dialog>
<iframe allow="microphone *" src="to-widget"></iframe>
<script>document.querySelector("dialog").showModal()</script>
"""
_OWN_VOICE = """<!doctype html><button onclick="confirm('Call us?') && navigator.mediaDevices
  .getUserMedia({audio: true})
  .then(() => speechSynthesis.speak(new SpeechSynthesisUtterance('Hello.')))">Start call</button>
"""
_WIDGET = '<!doctype html><button aria-label="Talk to us">&#9742;</button><script src="widget.js"></script>'


@routes.get(ROOT + "/page")
async def page(request):
    require_key(request)
    if request.match_info["case"] == "own-voice":
        return web.Response(text=_OWN_VOICE, content_type="text/html")
    if request.match_info["case"] == "unclicked":
        return web.Response(text=EXAMPLE.read_text() + '<script src="missing.js"></script>', content_type="text/html")
    return web.FileResponse(EXAMPLE)


@routes.post(ROOT + "/page-offer")
async def offer(request):
    require_key(request)
    line = Line.new(request)
    line.seen["call"] = request.headers.get("X-Ringtest-Call")
    return web.json_response({"sdp": await line.take_offer((await request.json())["sdp"]), "type": "answer"})


@routes.get(ROOT + "/host-page")
async def host_page(request):
    require_key(request)
    return web.Response(text=_HOST_PAGE, content_type="text/html")


@routes.get(ROOT + "/to-widget")
async def to_widget(request):
    require_key(request)
    raise web.HTTPTemporaryRedirect(request.url.with_host("localhost").with_name("widget"))


@routes.get(ROOT + "/widget")
async def widget(request):
    require("Authorization" not in request.headers, "host for the key")
    return web.Response(text=_WIDGET, content_type="text/html", headers=_STRICT)


@routes.get(ROOT + "/{script:(widget|frames)}.js")
async def script(request):
    return web.FileResponse(Path(__file__).with_name("socket_page") / f"{request.match_info['script']}.js")


@routes.get(ROOT + "/page-socket")
async def socket(request):
    return await Line.new(request).take_socket(request, AgentDialect())
