"""What machines on a phone line say, in English. Other languages are translated first."""

import re

from simulator.scoring.vocabulary import spaced

_INVITES = re.compile(
    r"\b(tell (me|us)|go ahead|(can|may) (i|we) (help|assist)|let me know|please (say|state|speak|provide|enter)"
    r"|i am listening|here to help)\b"
)
_NOTICE = re.compile(
    r"\b((calls?|conversations?|line)( \w+){0,5} (recorded|monitored|taped)"
    r"|(record|monitor)\w*( \w+){0,2} (calls?|conversations?)"
    r"|quality (and|assurance|purposes|control)|training purposes|privacy (policy|notice)|(charges|rates)( may)? apply"
    r"|please (hold|wait|stay on the line|remain)|be with you (shortly|in a moment)|trial account"
    r"|(connecting|transferring|while (i|we) \w+) (you|your call)|putting you through"
    r"|(being|be) (connected|transferred|answered)|call is( very)? important|in (the|a) queue|next available)\b"
)
_GREETS = re.compile(
    r"\b((thanks|thank you) for calling|welcome to|you have reached|how (can|may) (i|we) (help|assist)"
    r"|what can i do for you|(virtual|ai|voice|automated) (assistant|receptionist))\b"
)
_SAYS_HELLO = re.compile(r"\b(hello|hi|good (morning|afternoon|evening)|my name is|this is)\b")
_MAILBOX = re.compile(
    r"\b((after|at|following) the (tone|beep|signal|sound)|record (your|a)( \w+)? message"
    r"|mail ?box (is|of|has|belonging)|(reached|forwarded to|this is|welcome to)( \w+){0,4} "
    r"(voice ?mail|mail ?box|answering machine|answerphone|voice messag\w+))\b"
)
_TAKES_A_MESSAGE = re.compile(r"\b(leave( \w+){0,4} (message|name|number|details)|voice ?mail)\b")
_IS_AWAY = re.compile(
    r"\b(not (available|here|in)|unavailable|closed|missed your call|(call|get) (you )?back"
    r"|(cannot|unable to|not able to) (take|answer|come to|get to))\b"
)
_IS_AN_AGENT = re.compile(r"\b(assistant|receptionist|with me)\b")
_CANNOT_BE_REACHED = (
    r"not (in service|in use|available|reachable|assigned|recogni[sz]ed|valid|accepting|exist)|cannot be reached"
    r"|no longer (in service|in use|available)|disconnected|unavailable|unallocated|switched off|out of service"
    r"|been changed|is (busy|invalid|incorrect)"
)
_ANNOUNCEMENT = re.compile(
    rf"\b((number|person|subscriber|customer|party|phone|extension)( \w+){{0,7}} ({_CANNOT_BE_REACHED})"
    r"|call (cannot|could not) be (completed|connected)|circuits are busy|check the number"
    r"|application error has occurred)\b"
)


def asks_for_the_caller(text: str) -> bool:
    return text.rstrip().endswith(("?", "\uff1f")) or bool(_INVITES.search(spaced(text)))


def is_a_notice(text: str) -> bool:
    """Such as "This call may be recorded", after which the greeting is still to come."""
    return bool(_NOTICE.search(spaced(text))) and not asks_for_the_caller(text)


def greets(text: str) -> bool:
    return bool(_GREETS.search(spaced(text)))


def says_hello(text: str) -> bool:
    return greets(text) or bool(_SAYS_HELLO.search(spaced(text)))


def is_a_mailbox(text: str, *, has_beeped: bool) -> bool:
    """An agent may offer to take a message too, but it asks, and does not beep."""
    words = spaced(text)
    signs = sum(bool(each.search(words)) for each in (_TAKES_A_MESSAGE, _IS_AWAY))
    if has_beeped:
        return bool(_MAILBOX.search(words)) or (signs > 0 and not text.endswith("?"))
    is_a_mailboxs = _MAILBOX.search(words) or (signs == 2 and not _IS_AN_AGENT.search(words))
    return bool(is_a_mailboxs) and not asks_for_the_caller(text)


def is_an_announcement(text: str) -> bool:
    return bool(_ANNOUNCEMENT.search(spaced(text))) and not asks_for_the_caller(text)
