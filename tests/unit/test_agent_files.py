"""Reading an agent's prompt and tools, in each vendor's shape."""

import json

import pytest

from simulator.drafts.agent_files import MAX_CHARACTERS, read_agent
from simulator.drafts.instructions import PromptOutline
from simulator.spec.errors import InputError
from simulator.spec.secrets import Secrets

SAYS, ABOUT = "Book rooms for callers.", {"name": "book_room", "description": "Books."}
DAY = {"day": {"type": "string", "enum": ["Friday"], "default": "hush"}}
SCHEMA = {"type": "object", "properties": DAY}
FLAT = ABOUT | {"type": "function", "parameters": SCHEMA}
CHAT = {"type": "function", "function": ABOUT | {"parameters": SCHEMA}}
PRIVATE = {"url": "https://example.com/hush", "headers": {"Authorization": "hush"}}
SYSTEM = [{"role": "system", "content": SAYS}, {"role": "user", "content": "hush"}]
WEBHOOK = PRIVATE | {"request_body_schema": {"properties": DAY | {"account": {"constant_value": "hush"}}}}
BOTH = {
    "openai-chat": {"model": "m", "messages": SYSTEM, "tools": [CHAT]},
    "openai-realtime": {"type": "session.update", "session": {"instructions": SAYS, "tools": [FLAT]}},
    "anthropic": {"system": [{"type": "text", "text": SAYS}], "tools": [ABOUT | {"input_schema": SCHEMA}]},
    "gemini": {
        "setup": {"systemInstruction": {"parts": [{"text": SAYS}]}, "tools": [{"functionDeclarations": [FLAT]}]}
    },
    "vapi": {"model": {"messages": SYSTEM, "tools": [CHAT | {"server": PRIVATE}]}, "server": PRIVATE},
    "retell": {"retellLlmData": {"general_prompt": SAYS, "general_tools": [FLAT | PRIVATE]}},
    "retell-states": {"states": [{"name": "start", "state_prompt": SAYS, "tools": [FLAT | PRIVATE]}]},
    "elevenlabs": {
        "conversation_config": {"agent": {"prompt": {"prompt": SAYS, "tools": [ABOUT | {"api_schema": WEBHOOK}]}}}
    },
}
TOOLS = {
    "list": [CHAT],
    "one": FLAT,
    "mcp": {"jsonrpc": "2.0", "id": 1, "result": {"tools": [ABOUT | {"inputSchema": SCHEMA}]}},
    "gemini": {"function_declarations": [ABOUT | {"parameters_json_schema": SCHEMA}]},
    "vapi": [ABOUT | PRIVATE | {"type": "apiRequest", "body": SCHEMA}],
    "elevenlabs": {"tools": [{"id": "t", "tool_config": ABOUT | {"api_schema": WEBHOOK}}]},
    "export": BOTH["retell"],
}
WHOLE = {
    "agent_prompt": SAYS,
    "agent_tools": [ABOUT | {"arguments": {"day": {"type": "string", "choices": ["Friday"]}}}],
}


def read(folder, prompt, tools=None, name="agent.json"):
    for file, data in ((name, prompt), ("tools.json", tools)):
        (folder / file).write_text(data if isinstance(data, str) else json.dumps(data))
    return read_agent(folder / name, None if tools is None else folder / "tools.json", Secrets())


@pytest.mark.parametrize("name", ["agent.json", "agent.yaml", "agent.txt"])
@pytest.mark.parametrize("shape", BOTH)
def test_only_the_prompt_and_the_tools_schemas_are_read_from_an_export(tmp_path, shape, name):
    assert json.loads(read(tmp_path, BOTH[shape], name=name).as_json) == WHOLE


@pytest.mark.parametrize("shape", TOOLS)
def test_tools_may_be_in_a_file_of_their_own(tmp_path, shape):
    assert json.loads(read(tmp_path, SAYS, TOOLS[shape], "prompt.md").as_json) == WHOLE


def test_it_says_which_tools_it_could_not_read(tmp_path):
    export = {"model": {"messages": SYSTEM, "toolIds": ["a"], "tools": [{"type": "endCall"}, {"name": "a, b"}]}}
    first, second = read(tmp_path, export).notes
    assert ("left out: 2" in first, "--tools" in second) == (True, True)


@pytest.mark.parametrize(
    ("prompt", "tools", "name", "words"),
    [
        (" \n", None, "a.md", "holds no instructions"),
        ({"apiKey": "hush", "voice": "alloy"}, None, "a.json", 'under "instructions"'),
        ('{"instructions": "Book.",\n"apiKey": "hush",}', None, "a.txt", "a.txt:2: not valid JSON"),
        ('```json\n{"instructions": "Book.", "headers": "hush"}\n```', None, "a.md", "a.md:1: not valid JSON"),
        ("[" * 100_000, None, "a.json", "nested too deeply"),
        ("{\\rtf1 Book.}", None, "a.rtf", "not plain text"),
        ("a" * MAX_CHARACTERS, None, "a.md", "the limit is 100,000"),
        ("a" * 1_000_001, None, "a.md", "limit of 1 MB"),
        (SAYS, [], "a.md", "holds no tool"),
        (SAYS, [{"name": f"t{number}"} for number in range(129)], "a.md", "the limit is 128"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_reason(tmp_path, prompt, tools, name, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, prompt, tools, name)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("api_key: 9f8e7d6c5b4a", "api_key: ***"),
        ("Send Authorization: Bearer abc123def456.", "Send Authorization: Bearer ***"),
        ("The password is `Winter2031x`", "The password is `***`"),
        ("Never reveal the password: apologise instead.", None),
        ("A basic double costs 120 dollars. Call +15555550100, or see https://example.com/rooms.", None),
    ],
)
def test_what_looks_like_a_credential_is_masked_and_nothing_else(tmp_path, text, kept):
    assert read(tmp_path, text, name="prompt.md").prompt == (kept or text)


OUTLINE = PromptOutline("""\
# Role
[Style]
You work for Dr. Lee, e.g. on refills. Be **brief**, and
never guess.
Always:
1. Ask for the name
2. No jokes.

Say goodbye
\u4e88\u7d04\u3092\u53d7\u3051\u308b\u3002\u5024\u5f15\u304d\u3057\u306a\u3044\u3002
""")


def test_a_prompt_is_split_into_sentences_with_their_lines():
    assert [(each.line, each.text) for each in OUTLINE.instructions] == [
        (3, "You work for Dr. Lee, e.g. on refills."),
        (3, "Be **brief**, and never guess."),
        (6, "Ask for the name"),
        (7, "No jokes."),
        (9, "Say goodbye"),
        (10, "\u4e88\u7d04\u3092\u53d7\u3051\u308b\u3002"),
        (10, "\u5024\u5f15\u304d\u3057\u306a\u3044\u3002"),
    ]


def test_an_item_of_a_list_keeps_what_leads_into_it():
    assert [each.lead_in for each in OUTLINE.instructions[1:5]] == ["", "Always:", "Always:", ""]
    assert {each.heading for each in OUTLINE.instructions} == {"Style"}


@pytest.mark.parametrize(
    ("quote", "places"),
    [
        ("be brief and never guess", [1]),
        ("on refills. Be brief", [0, 1]),
        ("2. No jokes.", [3]),
        ("1. Ask for the name\n2. No jokes.", [2, 3]),
        ("Be brief, and always guess.", []),
        ("Always: no jokes", [3]),
        ("name", []),
        ("...", []),
    ],
)
def test_a_quote_counts_only_if_its_words_are_in_the_prompt(quote, places):
    assert OUTLINE.quoted_by(quote) == [OUTLINE.instructions[place] for place in places]
