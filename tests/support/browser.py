"""Browsers for which no name resolves, so that neither they nor a page can reach another host."""

from contextlib import contextmanager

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
