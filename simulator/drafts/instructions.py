"""A prompt as a list of instructions, and which of them a quote is from."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

_SHORTEST_QUOTE = 12  # letters and digits. Fewer could be found anywhere, unless they are a whole instruction.
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z][a-z]\.)(?<!\bMrs\.)(?<!\.[a-z]\.)(?<!\n\d\.)(?<=[.!?\u0964])\s+(?![a-z\d])|(?<=[\u3002\uff01\uff1f])"
    r"|(?<!,)\n(?![a-z])|(?<=[.!?:])\n|\n(?=\w+:)"  # a new line, unless it goes on with a sentence
)
_MARK = re.compile(r"(?m)^\s*(?:[-*+\u2022]|\d+[.)])\s+|</?[\w-]+>")
_HEADING = re.compile(r"\[[^\]]*\]|\*\*[^*.]*\*\*|#+ .*")


class Instruction(NamedTuple):
    line: int  # of the prompt
    text: str
    lead_in: str = ""  # such as "Never discuss:", without which an item of a list may mean the opposite
    heading: str = ""


class PromptOutline:
    def __init__(self, prompt: str) -> None:
        self._parts = list(_parts_of(prompt))
        self.instructions = [instruction for _, instruction in self._parts if instruction]

    def quoted_by(self, quote: str) -> list[Instruction]:
        """Empty if it is not in the prompt. Case, spacing and punctuation do not count."""
        wanted = _letters_of(_MARK.sub("", quote))
        for each in self.instructions:
            if wanted in (_letters_of(each.text), _letters_of(each.lead_in + each.text)):
                return [each]
        start = "".join(letters for letters, _ in self._parts).find(wanted)
        if start < 0 or len(wanted) < _SHORTEST_QUOTE:
            return []
        found, at = [], 0
        for letters, instruction in self._parts:
            if instruction and at < start + len(wanted) and start < at + len(letters):
                found.append(instruction)
            at += len(letters)
        return found


def _parts_of(prompt: str) -> Iterator[tuple[str, Instruction | None]]:
    """The letters of each sentence, and its instruction. A heading or a lead-in is none."""
    tokens = MarkdownIt("commonmark").disable(["lheading", "html_block", "reference", "inline"]).parse(prompt)
    heading = ""
    lead_ins: dict[int, str] = {}  # by how deep in lists each stands
    for before, token in pairwise([None, *tokens]):
        if not (token and token.map and token.content):
            continue
        is_a_title = before and before.type == "heading_open"
        lead_ins = {level: text for level, text in lead_ins.items() if level < token.level and not is_a_title}
        for line, text in _sentences_in(token.content, token.map[0] + 1 + (token.type == "fence")):
            instruction = None
            if is_a_title or _HEADING.fullmatch(text):
                heading, lead_ins = text.strip("[]*#: "), {}
            elif text.rstrip("*").endswith((":", "\uff1a")):
                lead_ins[token.level] = text
            else:
                instruction = Instruction(line, text, " ".join(lead_ins.values()), heading)
            yield _letters_of(text), instruction


def _sentences_in(block: str, line: int) -> Iterator[tuple[int, str]]:
    at = 0
    for sentence in filter(None, map(str.strip, _SENTENCE_END.split(block))):
        start = block.index(sentence, at)
        line, at = line + block.count("\n", at, start), start + len(sentence)
        if any(map(str.isalnum, text := " ".join(_MARK.sub("", sentence).split()))):
            yield line, text
        line += sentence.count("\n")


def _letters_of(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))
