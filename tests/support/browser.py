"""Browsers for which no name resolves, so that neither they nor a page can reach another host."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import sync_playwright

# Noted as it happens, so that it stays exact however late a test looks. Chromium's own `played` starts
# at 0 when the seek came before the file's header.
NOTE_PLAYING = """
const playings = (window.playings = []);
const reallyPlay = HTMLMediaElement.prototype.play;
HTMLMediaElement.prototype.play = function () {
  const playing = { from: this.currentTime };
  playings.push(playing);
  return reallyPlay.call(this).then(() => (playing.reached = this.currentTime));
};
"""
# A glyph's box is taller than its ink, so two lines that only touch do not count.
_COLLISIONS = """() => [...document.querySelectorAll("main svg")].flatMap((picture) => {
  const labels = [...picture.querySelectorAll("text")].filter((each) => each.textContent.trim());
  const boxes = labels.map((each) => {  // Firefox's getBoundingClientRect takes in a label's halo
    const [{ x, y, width, height }, { a, d, e, f }] = [each.getBBox(), each.getScreenCTM()];
    return new DOMRect(a * x + e, d * y + f, a * width, d * height);
  });
  const frame = (picture.closest(".timeline, .card")).getBoundingClientRect();
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 4 < b.bottom && b.top + 4 < a.bottom;
  return boxes.flatMap((box, at) => [
    ...(box.left < frame.left - 1 || box.right > frame.right + 1 ? [[labels[at].textContent, "the edge"]] : []),
    ...labels.filter((_, other) => other < at && meet(box, boxes[other])).map((other) =>
      [other.textContent, labels[at].textContent]),
  ]);
})"""
# Over BiDi, Playwright is not told of the download of a file that a page has made.
_NOTE_FILES = """() => {
  const reallyCreate = URL.createObjectURL;
  window.madeFile = null;
  URL.createObjectURL = (file) => reallyCreate((window.madeFile = file));
}"""


@contextmanager
def chromium(path):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        )


@contextmanager
def firefox(path):
    """Debian's own build, driven over WebDriver BiDi. It plays into a mock sound card, since CI has none."""
    preferences = {"network.dns.disabled": True, "media.cubeb.force_mock_context": True}
    with sync_playwright() as playwright:
        yield playwright.firefox.launch(channel="moz-firefox", executable_path=path, firefox_user_prefs=preferences)


BROWSERS = {"chromium": chromium, "firefox-esr": firefox}


def played_from(page):
    """Waits for sound, and gives the second at which each playing began. The page needs NOTE_PLAYING."""
    page.wait_for_function("() => playings.length > 0 && playings.at(-1).reached !== undefined")
    playings = page.evaluate("() => playings")
    assert all(each["reached"] >= each["from"] for each in playings), "the audio could not be sought"
    return [each["from"] for each in playings]


def go_back(page):
    """Over BiDi, Playwright's own waits for a load, which a move within one page never has."""
    address = page.url
    page.evaluate("() => history.back()")
    page.wait_for_function("left => location.href !== left", arg=address)


def scrolls_sideways(page):
    """Firefox's scroll bar takes some of the window's width, and Chromium's takes none."""
    return page.evaluate("() => document.documentElement.scrollWidth > document.documentElement.clientWidth")


def downloaded_by(button):
    """Clicks it, and gives the text of the file that the page makes."""
    page = button.page
    if page.context.browser.browser_type.name == "chromium":
        with page.expect_download() as download:
            button.click()
        return download.value.path().read_text()
    page.evaluate(_NOTE_FILES)
    button.click()
    return page.wait_for_function("() => window.madeFile").evaluate("file => file.text()")


def colliding_labels(page):
    """The pairs of labels in the page's charts that overlap, and those that are cut by their frame."""
    assert page.locator("main svg text").count() > 0
    return page.evaluate(_COLLISIONS)


def frames(page, count=3):
    """Lets the page draw."""
    page.evaluate("async (count) => { while (count--) await new Promise(requestAnimationFrame); }", count)


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def static_server(folder):
    """As `python -m http.server`, which takes no range requests. Gives its URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=folder)) as server:
        thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01})
        thread.start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
        thread.join()
