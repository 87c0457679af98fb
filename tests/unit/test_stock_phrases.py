import pytest

from simulator.scoring.stock_phrases import is_a_mailbox, is_a_notice, is_an_announcement


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Your call has been forwarded to an automated voice messaging system.", "mailbox"),
        ("We are closed. Leave your name and number.", "mailbox"),
        ("The subscriber you have called is not available.", "announcement"),
        ("Your call cannot be completed as dialed.", "announcement"),
        ("Calls may be monitored for training purposes.", "notice"),
        ("Please hold while we connect your call.", "notice"),
        ("This call is recorded. Please tell me your name.", None),
        ("I am Sam's assistant. He is not available, but you can leave a message.", None),
        ("The office is closed. Would you like to leave a message?", None),
        ("Hello. I can connect you to sales or support.", None),
    ],
)
def test_an_opening_is_told_by_its_words(text, kind):
    found = {
        "mailbox": is_a_mailbox(text, "en", has_beeped=False),
        "announcement": is_an_announcement(text, "en"),
        "notice": is_a_notice(text, "en"),
    }
    assert [name for name, is_so in found.items() if is_so] == [kind] * bool(kind)
