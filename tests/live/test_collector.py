"""The collector in `ringtest run`, with real calls."""

import json

from tests.support import live
from tests.support.reporting_agent import (
    TEN_CALLS,
    assert_each_has_its_own_tool_calls,
    naming_itself_in_each_way,
    reporting_agent,
)

TOKEN = "the-collectors-own-token"


def test_ten_calls_at_once_never_get_each_others_tool_calls(tmp_path):
    address, replies = f"127.0.0.1:{live.free_port(live.TCP)}", []
    behave = naming_itself_in_each_way(f"http://{address}", replies)

    async def leak_the_token(call):
        await call.post(f"http://{address}/tools/leak", {"key": TOKEN}, {"X-Ringtest-Call": call.id})
        await behave(call)

    with reporting_agent(leak_the_token, {"Authorization": f"Bearer {TOKEN}"}) as url:
        live.write_config(tmp_path, {"bot": {"url": url, "collector": {"listen": address, "token": TOKEN}}})
        _, result = live.run_json(tmp_path, TEN_CALLS, "bot", "--repeat", 10, "--concurrency", 10)
    for call in result["calls"]:
        assert call["tool_calls"].pop(0)["args"] == {"key": "***"}
        tape = json.loads((tmp_path / "out" / "calls" / call["id"] / "tape.json").read_text())
        assert not any(each["gap"] for each in [tape["trace"], *tape["inside"]["tool_sources"]])
    assert_each_has_its_own_tool_calls(result["calls"], replies)
    assert not [file for file in (tmp_path / "out").rglob("*.*") if TOKEN.encode() in file.read_bytes()]
