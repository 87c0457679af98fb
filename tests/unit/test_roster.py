"""Who is the agent in a room that others can join."""

import numpy as np
import pytest

from simulator.tape.tape import LineReport
from simulator.transports.rooms.roster import Roster, SharedRoom, Speaker

ADA, BOT = Speaker("1", ("ada",)), Speaker("2", ("bot", "Front desk"))
WORKER, NEXT_WORKER = (Speaker(each, (each,), is_an_agent=True) for each in ("worker", "next"))
CALLER = Speaker("3", ("ci",), is_a_caller=True)
SPEECH, SILENCE = np.full(160, 3000, np.int16), np.zeros(160, np.int16)


def roster_of(*arrivals, **room):
    roster = Roster(SharedRoom(**room))
    for together in arrivals:
        roster.add(*together)
    return roster


@pytest.mark.parametrize(
    ("arrivals", "named", "agent"),
    [
        ([[BOT]], None, BOT),
        ([[ADA, WORKER]], None, WORKER),
        ([[WORKER], [ADA]], None, WORKER),
        ([[ADA], [WORKER], [BOT]], "Front desk", BOT),
        ([[ADA]], "bot", None),
    ],
)
def test_the_agent_is_the_one_named_or_else_the_servers_or_else_the_only_speaker(arrivals, named, agent):
    roster = roster_of(*arrivals, agent_identity=named)
    assert (roster.agent, roster.trouble) == (agent, "")


@pytest.mark.parametrize("arrivals", [[[ADA, BOT]], [[ADA], [BOT]], [[ADA], [WORKER]], [[WORKER, NEXT_WORKER]]])
def test_the_agent_is_never_picked_by_chance(arrivals):
    assert '"agent_identity"' in roster_of(*arrivals).added_to(LineReport()).doubt


@pytest.mark.parametrize("arrivals", [[[CALLER]], [[WORKER], [CALLER]]])
def test_another_call_in_the_room_spoils_this_one_and_is_not_its_agent(arrivals):
    roster = roster_of(*arrivals)
    assert "Another ringtest call" in roster.trouble
    assert roster.agent != CALLER


@pytest.mark.parametrize(
    ("who", "pcm", "is_spoilt"), [(ADA, SILENCE, False), (ADA, SPEECH, True), (WORKER, SPEECH, False)]
)
def test_someone_else_may_listen_but_not_speak(who, pcm, is_spoilt):
    roster = roster_of([ADA, WORKER])
    roster.hear(who.id, pcm)
    assert bool(roster.trouble) == is_spoilt


@pytest.mark.parametrize(("other", "agent"), [(ADA, None), (NEXT_WORKER, NEXT_WORKER)])
def test_only_another_agent_takes_a_call_over(other, agent):
    roster = roster_of([WORKER], [other])
    roster.on_left(WORKER.id, 0)
    assert roster.agent == agent


@pytest.mark.parametrize(("after_s", "is_excused"), [(1, True), (60, False)])
def test_an_agent_that_follows_a_listener_out_is_neither_blamed_nor_known_to_have_hung_up(after_s, is_excused):
    roster = roster_of([BOT])
    roster.on_left("a listener", 10)
    roster.on_left(BOT.id, 10 + after_s)
    report = roster.added_to(LineReport())
    assert bool(report.excuse) == bool(report.hang_up_doubt) == is_excused


@pytest.mark.parametrize("has_our_bot", [False, True])
def test_an_agent_that_was_there_first_may_have_a_past_unless_we_started_it(has_our_bot):
    roster = roster_of([Speaker("2", ("bot",), was_there_first=True)], has_our_bot=has_our_bot)
    assert roster.added_to(LineReport()).agent_was_there == bool(roster.caveat) == (not has_our_bot)


def test_an_agent_that_was_in_the_room_all_along_does_not_take_the_call_over():
    bystander = Speaker("4", ("translator",), was_there_first=True, is_an_agent=True)
    roster = roster_of([bystander, WORKER], agent_identity="worker")
    roster.on_left(WORKER.id, 0)
    assert (roster.agent, roster.trouble) == (None, "")
