"""What a few English words do in a conversation."""

import re

from simulator.scoring.checks.word_match import words_of

_HUM = r"m+|h+m+|m+h+m*|u+h+|u+m+|a+h+|o+h+|h+u+h+|e+r+m*|a+h+a+|u+h+m+|hum"
_MURMUR = re.compile(
    rf"(({_HUM}|yeah|yea|yah|ya|yep|yup|yes|right|all right|alright|okay|sure|i see|got it|gotcha|cool|great|good|nice"
    r"|fine|true|wow|really|exactly|of course|makes sense|sounds good|go on|perfect|totally|absolutely|indeed"
    r"|(thanks|thank you)( (so|very) much)?|no (problem|worries)|that (is|sounds|makes)( so| very)?|sense|correct"
    r"|i (know|understand)|understood|excellent|wonderful|awesome|lovely|interesting) )+"
)
_OBJECTION = re.compile(
    r"\b(stop|wait|no|nope|hold|hang on|sorry|excuse|pardon|what|why|how|actually|but|hey|hello|cancel|wrong|repeat"
    r"|agent|operator|human|representative|enough|quiet|listen|1 (second|moment|sec))\b"
)
_FAREWELL = re.compile(r"\b(bye|goodbye|you too|take care|see you|that is all|have a \w+ day)( \w+){0,8} $")
_THANKS = re.compile(r"\b(thanks|thank you|cheers)( \w+){0,3} $")
_COMMON = re.compile(
    r"the|and|for|you|your|are|was|were|can|could|would|will|not|that|this|there|here|what|when|where|which|who|how"
    r"|have|has|had|with|from|out|about|just|get|got|let|now|then|please|but|all|any|some|our|they|them|she|her|him|his"
    r"|into|over|back|need|want|like|know|see|yes|okay|right|sure|sorry|thank|thanks|second|moment|minute"
)
_WHILE = r"(moment|second|sec|minute|bit)"
_IT = r"(that|this|it|those|your( \w+){1,2}|the( \w+){1,2})"
_FILLER = re.compile(
    rf"(({_HUM}|okay|all right|alright|right|well|so|and|now|please|just|sure|certainly|of course|absolutely|great"
    rf"|got it|thanks|thank you|for you|real quick|give me|wait|for|(a|1) {_WHILE}|hold on|hold|hang on|bear with me"
    rf"|stand by|good question|(while i|let me|lets|i will|i am)( just| quickly)? (see|think|have a look|take a look"
    rf"|check(ing)?( on)?|look(ing)?( into| at| up)?|pull(ing)?( up)?|find out|verify)( {_IT})?( up)?|checking) )+"
)
_LONGEST_FILLER_WORDS = 24
_ANNOUNCES_A_LOOKUP = re.compile(
    r"((okay|all right|sure|so|and|now) )*(sure thing "
    r"|(this|that|it) (will|should|may)( just| only)? take( just)? (a|1) \w+ "
    r"|(let me|while i|i will|i am going to)( just| quickly)?( go ahead and)? "
    r"(check(?! you (in|out))|look (at|into|up|for)|find (that )?out|pull up|verify)( \w+){0,10} )"
)
_PROMISE = re.compile(
    rf"\b({_WHILE}|hold|hang on|wait|bear with|stand by|let me|lets|while i|check\w*|look\w*|pull\w*|find|verify)\b"
)
_ASKS_AGAIN = re.compile(
    r"\b(i did not( quite)? (catch|get|hear|understand) (that|you|it)"
    r"|(could|can|would) you( please)? (repeat that|say that again)"
    r"|what was that|did you say something|were you (talking|speaking) to me|bless you)\b"
)
_ASKS_TO_HEAR_AGAIN = re.compile(
    r"\b(repeat|again|pardon|what was that|(not|never)( quite)? (catch|hear|get))\b|^(sorry|what|huh|hello) $"
)
_TRANSFERS = re.compile(r"\b(transfer\w*|connect\w* you|put\w* you through|(hand|pass)\w* you (over|to))\b")
_QUESTION = re.compile(
    r"((and|so|also|but|hi|hello) )*(what|when|where|which|who|why|how|please|tell me|i (need|want|would like)"
    r"|(do|does|did|can|could|would|will|is|are|may|have) (you|i|we|it|there|that|the|my)) "
)
_WONDERS = re.compile(
    r"\b((are )?you still (there|with me|on the line)|are you there|is any(body|one) there|can you( still)? hear me"
    r"|i (cannot|did not|have not) (hear|heard) (anything|from you|a response)|i cannot hear you"
    r"|(do )?you need (some )?(more time|a (moment|minute))|take your time|whenever you are ready|i am still here"
    r"|(did|have) (i|we) los[et] you|(gone|went|been) (quiet|silent))\b"
)
_CALLS_OUT = re.compile(
    r"((hello|hallo|hullo|(are )?you( still)? (there|with me|on the line)|(is )?any(body|one) there) )+"
)
_ABOUT_THE_LINE = re.compile(
    r"hello|help|hear|time|line|call|today|ready|more|still|anything|else|assist|question|tell|said|speak|talk|wait"
    r"|help|continue|something|little|take|think|give|again|understand|well|good|thing|whenever"
)
_ACKNOWLEDGES = re.compile(
    r"(yes|yeah|no(?! (rush|hurry|worries|problem|pressure|response|answer|input|1))|sure|of course|certainly"
    r"|absolutely"
    r"|got it|very well|done|great|perfect|understood|unfortunately|you are welcome"
    r"|(thanks|thank you)(?! for (calling|your))) "
)
_ASKS_FOR_A_DETAIL = re.compile(
    r"\b(name|birth|number|address|email|post ?code|zip|account|reference|spell|which|what (day|date|time)|how many)\b"
)
_VALUE = re.compile(r"\b(?!1 )(\d+|(mon|tues|wednes|thurs|fri|satur|sun)days?|tomorrow|noon)\b")
_STARTS_AFRESH = re.compile(
    r"\b((how|what)( else)? (can|may) i (help|assist|do)|anything else|go ahead|you were saying|what would you like)\b"
)
_HANDS_OVER = re.compile(
    r"\b(transfer\w*|connect\w*|put\w* you through|stay on the line|(thanks|thank you) for calling)\b"
)
_LEAVES_OPEN = re.compile(r"\b(a|an|the|my|and|or|but|because|um+|uh+) $")


def spaced(text: str) -> str:
    text = re.sub(r"(?i)\b(a|one) second\b", r"\1 sec", text)  # else it is read as a number
    return "".join(f"{word} " for word in words_of(text))


def is_murmur(text: str) -> bool:
    return bool(_MURMUR.fullmatch(spaced(text)))


def begins_a_reply(text: str) -> bool:
    """Two words or more beyond any murmur, since a recogniser may make one word of a hum."""
    words = spaced(text)
    murmur = _MURMUR.match(words)
    return len(words[murmur.end() if murmur else 0 :].split()) >= 2 and not is_filler(text)


def objects(text: str) -> bool:
    return not is_murmur(text) and bool(_OBJECTION.search(spaced(text)))


def takes_leave(text: str) -> bool:
    """Thanks at the end of a request are no goodbye."""
    words = spaced(text)
    return bool(_FAREWELL.search(words) or (_THANKS.search(words) and len(words.split()) <= 5))


def says_goodbye(text: str) -> bool:
    return "?" not in text and bool(_FAREWELL.search(spaced(text)))


def announces_the_end(text: str) -> bool:
    """A goodbye or a hand-over, after which the caller owes nothing."""
    return "?" not in text and (takes_leave(text) or asks_us_to_wait(text) or bool(_HANDS_OVER.search(spaced(text))))


def topic_words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in words_of(text) if len(word) > 2 and not _COMMON.fullmatch(word)}


def asks_again(text: str) -> bool:
    return bool(_ASKS_AGAIN.search(spaced(text)))


def asks_something(text: str) -> bool:
    """A recogniser often leaves out the question mark."""
    return any(mark in text for mark in "?\uff1f") or any(
        _QUESTION.match(spaced(each)) for each in re.split(r"[,.] ", text)
    )


def asks_to_hear_it_again(line: str) -> bool:
    return bool(_ASKS_TO_HEAR_AGAIN.search(spaced(line)))


def hands_over(text: str) -> bool:
    return bool(_TRANSFERS.search(spaced(text)))


def wonders_where_we_are(text: str) -> bool:
    return bool(_WONDERS.search(spaced(text)))


def only_calls_out(text: str, line: str) -> bool:
    """ "Hello?" answers nothing but another hello."""
    is_a_call = "?" in text and bool(_CALLS_OUT.fullmatch(spaced(text)))
    return is_a_call and len(line.split()) > 2 and not wonders_where_we_are(line)


def responds_to(line: str, text: str, english: str, language: str) -> bool:
    """Whether it holds something that an agent would not say to a silence. `english` is the text or its translation."""
    words = spaced(english)
    if _ACKNOWLEDGES.match(words) or _ASKS_FOR_A_DETAIL.search(words) or takes_leave(line) or asks_us_to_wait(english):
        return True
    if "?" in english or hands_over(english):
        return hands_over(english)
    shared = {word for word in topic_words(line) & topic_words(text) if not _ABOUT_THE_LINE.fullmatch(word)}
    return bool(_VALUE.search(words)) or any(language == "en" or len(word) > 5 for word in shared)


def starts_afresh(text: str) -> bool:
    """It hands the turn to the caller, as if nothing had been under way."""
    return asks_again(text) or bool(_STARTS_AFRESH.search(spaced(text)))


def is_unfinished(text: str) -> bool:
    """It ends on a word that no sentence ends on."""
    return bool(_LEAVES_OPEN.search(spaced(text))) and not re.search(r"\bA\W*$", text)


def promises_more(filler: str) -> bool:
    return bool(_PROMISE.search(spaced(filler)))


def is_filler(text: str) -> bool:
    """Words that only buy time, such as "One moment, let me check that for you"."""
    if len(text.split()) > _LONGEST_FILLER_WORDS:
        return False
    clauses = [words for clause in re.split(r"[,.;:!?](?:\s|$)", text) if (words := spaced(clause))]
    is_each_filler = all(_FILLER.fullmatch(each) or _ANNOUNCES_A_LOOKUP.fullmatch(each) for each in clauses)
    return bool(_FILLER.fullmatch(spaced(text)) or (clauses and is_each_filler))


def asks_us_to_wait(text: str | None) -> bool:
    return text is not None and is_filler(text) and promises_more(text)


def ends_in_a_promise(text: str) -> bool:
    """Whatever came before its last sentence or two."""
    sentences = re.split(r"(?<=[.?!])\s+", text.strip())
    return any(asks_us_to_wait(" ".join(sentences[-count:])) for count in (1, 2))
