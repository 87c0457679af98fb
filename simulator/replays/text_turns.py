"""Reads a transcript of lines like "Caller: Hello.". A line that might name a speaker is never joined to another's."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from simulator.languages.punctuation import ends_in_a_stop
from simulator.replays.speakers import AGENT, CALLER, SpeakerTurn, is_no_speaker, sides_in, words_of

NOT_SPOKEN = re.compile(r"\x1b\[[\d;]*m|\[[^\]\[]*\]|<[^<>]*>|[\[\]{}\x00-\x1f\x7f-\x9f\ud800-\udfff]")

_OTHER_SPACE = re.compile(r"[^\S\t ]|[\u200b\ufeff]")
_ROLE = f"(?:{'|'.join((*CALLER, *AGENT))})"
_TIME = r"[\d:.]+|\d+:[\d:]+,\d+"  # in a bare number, a comma may part thousands
_SPAN = rf"\[\s*(?P<start>{_TIME})s?\s*[-\u2013\u2014]+>?\s*(?P<end>{_TIME})s?\s*\]"
_DATE = r"(?:\d{4}-\d\d-\d\d[ T])?"
# A start with no end cannot show an overlap, so it is not kept.
_STAMP = re.compile(rf"(?:{_SPAN}|[\[(]{_DATE}[\d:.]+[sZ]?[\])]|(?P<bare>{_DATE}\d+(?::\d\d)+(?:\.\d+)?Z?\s))\s*")
_COLON = r"(?:(?<!\d):|:(?!\d)|\uff1a)"  # but not that of 7:30
_NAME = r"\w[\w.'\u2019/&-]{0,30}(?: [\w.'\u2019/&#-]{1,30}){0,5}?(?: ?\([^\W\d][\w .'-]{0,30}\))?"
_NAMED = re.compile(rf"({_NAME})\s*{_COLON}\s*(.*)")
_IN_COLUMNS = re.compile(rf"({_NAME})(?:\t|\s\s)\s*(.*)")
_IN_A_FULL_COLUMN = re.compile(rf"({_ROLE.upper()}) (\w.*)")
_MARKS = r"(?:[\[(][^\])]{0,40}[\])]|[\W\d_]){0,60}+"
_WORD = r"[^\W\d_]{1,30}+"
_TITLED_ROLE = rf"(?:[A-Z]\w* )?(?=[A-Z])(?i:{_ROLE})(?: [A-Z]\w*)?"
_OTHER_FORMS = (
    rf"{_MARKS}{_WORD}(?:\.? {_WORD}){{0,2}}(?: ?[\[(][^\])]{{0,40}}[\])]|[*_\"\])]| [\d:.]++)* ?{_COLON}",  # **Sam:**
    rf"{_MARKS}(?i:{_ROLE})(?![^\W\d_])[\W\d_]{{0,40}}{_COLON}",  # Caller @ 4: Hello.
    rf"[\W\d_]{{0,60}}+(?:v )?{_TITLED_ROLE}[*_ \d:]{{0,12}}(?:$|[\])>|(\[=\u2013\u2014]|-[ >-])",  # [Caller] Hello.
    rf"[\W\d_]{{0,60}}+{_ROLE}(?:$|\]| ?[>|]| - )",  # caller> Hello.
    rf"{_MARKS}(?!AI\b){_ROLE.upper()}\b",  # CALLER Hello.
    rf"{_MARKS}(?i:{_ROLE})\"?[,;]\S",  # caller,Hello.
)
_IN_ANOTHER_FORM = re.compile("|".join(_OTHER_FORMS))
_SECOND_SPEAKER = re.compile(rf"(?:[.?!\]|]\s{{0,9}}|\\n|\t)((?:[A-Z]\w* )?(?i:{_ROLE})) ?{_COLON}")
_RULE = re.compile(r"[-=_*#~\u2014\u2500\u2550]{3}(?:.*[-=_*#~\u2014\u2500\u2550])?")
_FIELD = re.compile(
    r"(?:call|conversation|transcript|recording|file|title|subject|scenario|persona|goal|id|sid|name|number|phone|type"
    r"|date|time|started|ended|duration|length|from|to|direction|language|model|version|voice|prompt|status|outcome"
    r"|result|reason|sentiment|summary|note|participant|speaker|turn|cost|url)s?"
)
_ADVICE = 'Write it like "Caller: Hello." or "[0:01.5 - 0:03] Caller: Hello."'


class _TranscriptLine(NamedTuple):
    number: int
    whole: str
    name: str  # empty if it has none
    text: str
    has_time: bool = False
    times: tuple[float, float] | tuple[()] = ()

    @property
    def is_field(self) -> bool:
        """Such as "Caller ID: 12"."""
        last = "".join(words_of(self.name)[-1:])
        is_spoken = self.has_time or (last in ("voice", "speaker", "model", "turn") and self.is_a_sentence)
        return not is_spoken and bool(_FIELD.fullmatch(last))

    @property
    def is_turn(self) -> bool:
        return bool(self.name and (self.has_time or sides_in(self.name)) and not self.is_field)

    @property
    def is_rule(self) -> bool:
        return bool(_RULE.fullmatch(self.whole)) and not _IN_ANOTHER_FORM.match(self.whole.strip("-=#~ "))

    @property
    def is_a_sentence(self) -> bool:
        return ends_in_a_stop(self.text)

    @property
    def may_be_speech(self) -> bool:
        is_dressed_up = not self.name and sides_in(self.whole[:40]) and _IN_ANOTHER_FORM.match(self.whole)
        return self.is_a_sentence or self.has_time or bool(is_dressed_up)


def turns_written_in(text: str) -> list[SpeakerTurn]:
    """A line that names no speaker goes on from the one before. Raises ValueError."""
    parsed = [_parsed(number, line) for number, line in enumerate(text.splitlines(), start=1)]
    lines = _without_footer(_without_header(parsed))
    counts = Counter(line.name for line in lines)
    turns: list[tuple[_TranscriptLine, list[str]]] = []
    for line in lines:
        if line.name and (line.has_time or counts[line.name] > 1 or _could_be_a_name(line.name)):
            turns.append((line, [line.text]))
        elif line.whole and not line.is_rule:
            _check_that_it_goes_on(line, is_first=not turns)
            turns[-1][1].append(line.whole)
        if not line.is_rule and (second := _SECOND_SPEAKER.search(line.text)):
            raise ValueError(f'line {line.number} also holds a turn of "{second[1]}". Give each turn its own line.')
    # With no other name for the agent, "System" may be it.
    has_agent = any(True in sides_in(line.name) for line, _ in turns)
    return [
        SpeakerTurn(f"line {line.number}", line.name, " ".join(parts), *line.times)
        for line, parts in turns
        if not (has_agent and is_no_speaker(line.name))
    ]


def _parsed(number: int, line: str) -> _TranscriptLine:
    whole = _OTHER_SPACE.sub(" ", line).strip()
    stamp = _STAMP.match(whole)
    rest = whole[stamp.end() :] if stamp else whole
    times = (_clock_ms(stamp["start"]), _clock_ms(stamp["end"])) if stamp and stamp["start"] else ()
    named = _NAMED.fullmatch(rest)
    if not named and (columns := _IN_COLUMNS.fullmatch(rest)) and not columns[1].endswith("."):
        named = columns if stamp or sides_in(columns[1]) or columns[1].isupper() or "\t" in rest else None
    if named := named or (_IN_A_FULL_COLUMN.fullmatch(rest) if stamp else None):
        return _TranscriptLine(number, whole, named[1], named[2], bool(stamp), times)
    return _TranscriptLine(number, whole, "", rest, bool(stamp and not stamp["bare"]))


def _could_be_a_name(name: str) -> bool:
    """The words before a colon in a wrapped sentence are more, and are not all capitalised."""
    words = name.split()
    return len(words) <= 3 or not any(word[0].islower() for word in words if word not in ("of", "the", "from"))


def _check_that_it_goes_on(line: _TranscriptLine, *, is_first: bool) -> None:
    if _IN_ANOTHER_FORM.match(line.whole):
        raise ValueError(f"line {line.number} gives its speaker or its times in an unknown form. {_ADVICE}")
    if is_first or (line.has_time and any(map(str.isalnum, NOT_SPOKEN.sub("", line.text)))):
        raise ValueError(f"line {line.number} names no speaker. {_ADVICE}")


def _without_header(lines: Sequence[_TranscriptLine]) -> Sequence[_TranscriptLine]:
    """Drops the header. A header line that may be speech is kept, so that it raises an error later."""
    if not any(line.is_turn for line in lines):
        return [line for line in lines if line.name and not line.is_field] or lines
    start = _first_turn(lines)
    speakers = {line.name for line in lines[start:] if line.name}
    lacks_a_side = len(set().union(*map(sides_in, speakers))) < 2
    closed_at = max((at for at, line in enumerate(lines[:start]) if line.is_rule), default=-1)
    for at, line in enumerate(lines[:start]):
        is_a_title = line.is_field if line.name else any(map(_FIELD.fullmatch, words_of(line.text)[:3]))
        if line.is_turn or is_a_title or (is_no_speaker(line.name) and not lacks_a_side):
            continue
        if (line.name and lacks_a_side) or (at > closed_at and (line.may_be_speech or line.name in speakers)):
            return lines[at:]
    return lines[start:]


def _first_turn(lines: Sequence[_TranscriptLine]) -> int:
    """The index of the first turn. A line like "Agent: Sam" in a block of fields is not a turn."""
    turns = [at for at, line in enumerate(lines) if line.is_turn]
    timed = [at for at in turns if lines[at].has_time]
    are_timed = len(timed) > 1 and timed == turns[-len(timed) :]
    for at in timed[:1] if are_timed else turns[1:5]:
        head = lines[:at]
        is_ruled_off = any(line.is_rule for line in head[turns[0] :])
        are_names = not any(line.may_be_speech or len(line.text.split()) > 4 for line in head if line.is_turn)
        if are_timed and (is_ruled_off or (are_names and any(line.is_field or not line.whole for line in head))):
            return at
        is_apart = is_ruled_off or any(line.is_field for line in head[turns[0] :])
        if are_names and is_apart and any(line.is_field for line in head):
            return at
    return turns[0]


def _without_footer(lines: Sequence[_TranscriptLine]) -> Sequence[_TranscriptLine]:
    last = max((at for at, line in enumerate(lines) if line.is_turn), default=len(lines))
    for at in range(last + 1, len(lines)):
        if lines[at].is_rule or (lines[at].is_field and not lines[at - 1].whole):
            rest = (line for line in lines[at:] if not line.is_field)
            others = (line for line in rest if line.name or _IN_ANOTHER_FORM.match(line.whole))
            return lines if any(line.may_be_speech for line in others) else lines[:at]
    return lines


def _clock_ms(text: str) -> float:
    parts = reversed(text.replace(",", ".").split(":"))
    try:
        return 1000 * sum(float(part) * 60.0**place for place, part in enumerate(parts))
    except (ValueError, OverflowError):
        return math.nan
