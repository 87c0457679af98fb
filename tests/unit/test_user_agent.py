"""What the user agent sends, and when. tests/virtual/test_sip_damage.py puts whole calls through a bad network."""

import re
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sipmessage import Request, Response

from simulator.spec.targets.sip_uri import read_uri
from simulator.transports.sip.protocol import digest, messages
from simulator.transports.sip.protocol.hops import Hop
from simulator.transports.sip.protocol.ladder import Ladder
from tests.support.sip_network import CALLEE, Network, established, media

ANSWER = media(6000).answer(media(1).offer())


@pytest.mark.parametrize(("transport", "times"), [("udp", [0, 0.5, 1.5, 3.5, 7.5, 15.5, 31.5]), ("tcp", [0])])
def test_an_invite_is_repeated_on_the_rfcs_schedule_and_then_given_up(transport, times):
    network = Network(lambda n: [], transport=transport)
    assert network.is_forgotten()
    assert (network.times_of(b"INVITE"), network.causes()) == (times, [["timed_out"], []])


def test_a_cancel_waits_for_a_provisional_response():
    network = Network()
    network.call.hang_up()
    network.run(1)
    assert [data[:11] for _, data, _ in network.sent[:3]] == [b"INVITE sip:", b"SIP/2.0 180", b"CANCEL sip:"]


def test_an_answer_that_crosses_our_cancel_is_hung_up():
    network = Network()
    network.run(1)
    network.call.hang_up()
    network.incoming.answer(media(6000))
    assert network.is_forgotten()
    assert network.causes() == [["hung_up"], ["remote_hung_up"]]
    assert "Answered" not in network.kinds("caller")


def test_byes_that_cross_end_the_call_once():
    network = established()
    network.call.hang_up()
    network.incoming.hang_up()
    assert network.is_forgotten()
    assert [len(causes) for causes in network.causes()] == [1, 1]


def test_an_answer_that_is_never_acknowledged_is_hung_up():
    network = established(lambda n: [0] * (n < 3))
    network.run(40)
    assert network.times_of(b"SIP/2.0 200")[:6] == [2, 2.5, 3.5, 5.5, 9.5, 13.5]
    assert (network.times_of(b"BYE")[0], network.causes()[1]) == (34, ["lost"])


def test_a_long_call_keeps_its_nat_open():
    network = established()
    network.run(45)
    assert sorted(set(network.times_of(messages.KEEP_ALIVE))) == [15, 30, 45]


def answered_with(*headers, transport="udp", body=ANSWER, later=lambda network, request: True):
    def far_end(network, request):
        is_first = isinstance(request, Request) and request.method == "INVITE" and request.cseq.sequence == 1
        return network.respond(request, 200, *headers, body=body) if is_first else later(network, request)

    network = Network(far_end=far_end, transport=transport)
    network.run(1)
    return network


def test_requests_follow_the_route_set_in_reverse_and_as_written():
    routes = '"a, b" <sip:127.0.0.8;lr;vsf=AA+/==;n=sip:1.2.3.4:5>,\r\n <sip:127.0.0.9:5070;LR>'
    ack, hop = answered_with(("Record-Route", routes), ("m", 'Zoë <sip:far@my_agent;x=a:b>;+sip.instance="<u>"')).last(
        b"ACK"
    )
    assert hop[:3] == ("udp", "127.0.0.9", 5070)
    assert ack.startswith(b"ACK sip:far@my_agent;x=a:b ")
    assert b'Route: <sip:127.0.0.9:5070;LR>\r\nRoute: "a, b" <sip:127.0.0.8;lr;vsf=AA+/==;n=sip:1.2.3.4:5>' in ack


def test_a_strict_router_gets_its_own_address_as_the_requests():
    ack, _ = answered_with(("Record-Route", "<sip:127.0.0.8>"), ("Contact", "<sip:far@127.0.0.7>")).last(b"ACK")
    assert re.match(rb"(?s)ACK sip:127.0.0.8 .*Route: <sip:far@127.0.0.7>", ack)


@pytest.mark.parametrize(
    ("transport", "contact", "hop"),
    [
        ("tls", "sip:OAI@sip.example.com:5061", ("tls", "127.0.0.1", 5002)),
        ("tls", "sip:a@127.0.0.7;transport=tcp", ("tls", "127.0.0.1", 5002)),
        ("tcp", "sip:a@127.0.0.7;transport=TCP", ("tcp", "127.0.0.7", 5060)),
        ("udp", "sip:a@[::1]:5070", ("udp", "::1", 5070)),
    ],
)
def test_a_contact_is_honoured_unless_it_would_leave_the_connection_for_less(transport, contact, hop):
    assert answered_with(("Contact", f"<{contact}>"), transport=transport).last(b"ACK")[1][:3] == hop


def test_a_contact_that_cannot_be_reached_gives_way_to_the_address_that_answered():
    network = answered_with(("Contact", "<sip:a@127.0.0.7>"))
    network.caller.on_unreachable(Hop("udp", "127.0.0.7", 5060), "refused")
    network.run(1)
    assert (network.last(b"ACK")[1], network.causes()[0], network.times_of(b"OPTIONS")) == (CALLEE, [], [])


@pytest.mark.parametrize(("status", "causes"), [(200, []), (405, []), (481, ["lost"]), (None, ["lost"])])
def test_a_closed_connection_ends_the_call_only_if_the_far_end_has_lost_it(status, causes):
    network = answered_with(
        transport="tcp",
        later=lambda network, request: not status or request.method == "ACK" or network.respond(request, status),
    )
    network.caller.on_unreachable(network.far, "it closed the connection")
    network.run(40)
    assert (len(network.times_of(b"OPTIONS")), network.causes()[0]) == (1, causes)


def test_an_answer_that_cannot_be_used_is_acknowledged_and_hung_up():
    network = answered_with(body=ANSWER.replace(b"RTP/AVP 0", b"RTP/AVP 18"))
    assert (network.causes()[0], network.times_of(b"ACK"), network.times_of(b"BYE")[0]) == (["unusable"], [0], 0)


@pytest.mark.parametrize(("refresher", "sent", "causes"), [("uac", [0, 45, 90], []), ("uas", [0], ["lost"])])
def test_a_session_is_refreshed_at_half_time_and_ended_if_the_far_end_does_not(refresher, sent, causes):
    terms = ("Session-Expires", f"90;refresher={refresher}")
    network = answered_with(
        terms,
        later=lambda network, request: request.method == "ACK" or network.respond(request, 200, terms, body=ANSWER),
    )
    network.run(100)
    assert (network.times_of(b"INVITE"), network.causes()[0]) == (sent, causes)
    assert len({data.partition(b"\r\n\r\n")[2] for _, data, _ in network.sent if data.startswith(b"INVITE")}) == 1


def refusing_refreshes(refusals, *headers):
    """We are to refresh a session of 90 s, and the far end refuses the first so many tries."""
    terms, statuses = ("Session-Expires", "90;refresher=uac"), [500] * refusals

    def later(network, request):
        if not isinstance(request, Request) or request.method == "ACK":
            return True
        return network.respond(request, statuses.pop(), *headers) if statuses else network.respond(request, 200, terms)

    return answered_with(terms, ("Allow", "UPDATE"), later=later)


def far_ends_request(network, method, sequence=1, via="SIP/2.0/UDP 127.0.0.1:5002;branch=z9hG4bKfar"):
    ack = messages.parse_message(network.last(b"ACK")[0])
    uri, to, from_ = read_uri("sip:x@127.0.0.1:5001"), ack.headers["From"], ack.headers["To"]
    return messages.encode(messages.build_request(method, uri, via, from_, to, ack.call_id, sequence))


@pytest.mark.parametrize(
    ("refusals", "headers", "sent"),
    [(1, [], [45, 52.5, 97.5]), (1, [("Retry-After", "3")], [45, 48, 93]), (9, [], [45, 52.5])],
)
def test_a_refused_refresh_is_tried_once_more(refusals, headers, sent):
    network = refusing_refreshes(refusals, *headers)
    network.run(100)
    assert (network.times_of(b"UPDATE"), network.causes()[0]) == (sent, [])


@pytest.mark.parametrize(
    ("refusals", "at", "cause"),
    [
        (9, 60, "lost"),
        (9, 90, "lost"),
        (9, 55, "remote_hung_up"),
        (9, 130, "remote_hung_up"),
        (1, 60, "remote_hung_up"),
    ],
)
def test_a_bye_as_a_session_runs_out_for_want_of_our_refresh_is_no_hang_up(refusals, at, cause):
    network = refusing_refreshes(refusals)
    network.run(at - network.now)
    network.caller.on_message(far_ends_request(network, "BYE"), CALLEE)
    assert network.causes()[0] == [cause]


def test_refreshes_that_cross_are_tried_again():
    network = established()
    for call in (network.call, network.incoming):
        call._allowed.clear()
        call._refresh()
    network.run(6)
    assert (len(network.times_of(b"SIP/2.0 491")), len(network.times_of(b"SIP/2.0 200")), network.causes()) == (
        2,
        3,
        [[], []],
    )


def test_a_bye_that_overtakes_the_answer_still_ends_the_call():
    network = Network(lambda n: [0.5 * (n == 2)], transport="tcp")
    network.run(1)
    network.incoming.answer(media(6000))
    network.incoming._send_bye()
    network.run(1)
    assert network.kinds("caller") == ["Ringing", "Answered", "Ended"]
    assert network.causes()[0] == ["remote_hung_up"]


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        (b";tag=", b";tag=x", b"481"),
        (b"BYE", b"PUBLISH", b"501"),
        (b"BYE", b"REFER", b"400"),
        (b"BYE", b"INVITE", b"488"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused_and_the_call_goes_on(old, new, status):
    network = established()
    network.incoming.hang_up()
    bye, _ = network.callee.transactions.outbox.pop()
    fax = b"Content-Length: 23\r\n\r\nm=image 9 udptl t38\r\n\r\n"
    network.caller.on_message(bye.replace(old, new).replace(b"Content-Length: 0\r\n\r\n", fax), CALLEE)
    assert network.caller.transactions.outbox[0][0].startswith(b"SIP/2.0 " + status)
    assert network.causes() == [[], []]


@pytest.mark.parametrize(
    ("old", "new", "statuses"),
    [
        (b"Content-Length: 0", b"Content-Length: 9", [b"400"]),
        (b"Content-Length: 0", b"Content-Length: x", [b"400"]),
        (b"CSeq: 1 BYE", b"CSeq: 1 INFO", [b"400"]),
        (b"CSeq: 1 BYE", b"CSeq: one BYE", [b"400"]),
        (b"BYE sip:", b"ACK sip:", []),
        (b"Via:", b"X-Via:", []),
    ],
)
def test_a_malformed_request_is_refused_if_it_can_be_answered(old, new, statuses):
    network = answered_with()
    network.caller.on_message(far_ends_request(network, "BYE").replace(old, new), CALLEE)
    assert [data[8:11] for data, _ in network.caller.transactions.outbox] == statuses
    assert network.causes()[0] == []


@pytest.mark.parametrize(
    ("kind", "headers", "status"),
    [
        ("application/json", [], 415),
        ("application/sdp", [("Content-Encoding", "gzip")], 415),
        ("application/isup", [("Content-Disposition", "signal;handling=optional")], 200),
        ("multipart/mixed;boundary=b", [], 200),
    ],
)
def test_a_body_that_cannot_be_read_is_not_taken_for_no_offer(kind, headers, status):
    network = answered_with()
    invite = messages.parse_message(far_ends_request(network, "INVITE"))
    messages.add(invite, headers, b"\x1f\x8b", kind)
    network.caller.on_message(messages.encode(invite), CALLEE)
    response = messages.parse_message(network.caller.transactions.outbox[0][0])
    assert (response.code, response.headers.get("Accept")) == (status, "application/sdp" if status == 415 else None)
    assert network.causes()[0] == []


@pytest.mark.parametrize(
    ("method", "body", "status"),
    [("UPDATE", ANSWER, 500), ("INVITE", b"", 500), ("UPDATE", b"", 200), ("INFO", b"", 200)],
)
def test_a_request_while_we_ring_leaves_the_call_to_be_answered(method, body, status):
    network = Network()
    network.run(1)
    ringing = messages.parse_message(network.last(b"SIP/2.0 180")[0])
    via, ends = "SIP/2.0/UDP 127.0.0.1:5001;branch=z9hG4bKearly", (ringing.headers["From"], ringing.headers["To"])
    request = messages.build_request(method, read_uri("sip:x@127.0.0.1:5002"), via, *ends, ringing.call_id, 2)
    messages.add(request, [], body)
    network.callee.on_message(messages.encode(request), network.near)
    response = messages.parse_message(network.callee.transactions.outbox[0][0])
    assert (response.code, bool(response.headers.get("Retry-After"))) == (status, status == 500)
    network.incoming.answer(media(6000))
    network.run(1)
    assert network.kinds("callee") == ["Incoming", "Answered"]


@given(st.integers(0, 3), st.integers(0, 700), st.integers(0, 30), st.binary(max_size=8))
def test_a_damaged_copy_of_any_message_does_not_keep_a_call_from_ending(which, position, removed, junk):
    network = established()
    data = network.sent[which][1]
    for end in (network.caller, network.callee):
        end.on_message(data[:position] + junk + data[position + removed :], Hop("udp", "127.0.0.1", 9))
    network.call.hang_up()
    network.run(1)
    assert (network.causes()[0], network.caller.events[-1].status) == (["hung_up"], 200)


@pytest.mark.parametrize(
    ("algorithm", "response"),
    [
        ("MD5", "8ca523f5e9506fed4657c9700eebdbec"),
        ("SHA-256", "753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1"),
    ],
)
def test_a_digest_is_that_of_rfc_7616s_example(monkeypatch, algorithm, response):
    monkeypatch.setattr(digest, "new_token", lambda: "f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ")
    challenge, request = Response(401, ""), Request("GET", "/dir/index.html")
    terms = 'realm="http-auth@example.org", qop="auth, auth-int", nonce="7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v"'
    messages.add(
        challenge, [("WWW-Authenticate", f"Digest {terms}, algorithm={each}") for each in ("AKAv1", algorithm, "MD5")]
    )
    authoriser = digest.DigestClient(("Mufasa", "Circle of Life"))
    assert authoriser.accepts_challenge(challenge)
    authoriser.sign(request)
    assert f'response="{response}"' in request.headers["Authorization"]


@pytest.mark.parametrize(("stale", "invites"), [("false", 2), ("TRUE", 5)])
def test_a_password_is_tried_again_only_for_a_stale_nonce(stale, invites):
    challenge = ("WWW-Authenticate", f'Digest realm="r", nonce="n", stale={stale}')
    network = Network(
        far_end=lambda network, request: request.method == "ACK" or network.respond(request, 401, challenge)
    )
    network.run(5)
    assert (len(network.times_of(b"INVITE")), network.causes()[0]) == (invites, ["refused"])


@given(st.lists(st.integers(0, 2000), max_size=6))
def test_a_stream_gives_the_same_messages_wherever_it_is_cut(cuts):
    sent = [data for _, data, _ in established().sent]
    stream, framer, edges = b"\r\n\r\n".join(sent), messages.Framer(), [0, *sorted(cuts), None]
    assert [each for start, end in pairwise(edges) for each in framer.feed(stream[start:end])] == sent


def test_a_ladder_keeps_nothing_that_would_let_a_reader_in():
    ladder = Ladder(["X-Pin"])
    headers = 'Authorization: Digest username="u",\r\n response="hush1"\r\n'
    headers += "Proxy-Authorization: Bearer hush2\r\nX-Api-Key : hush3\r\nx-pin: hush8"
    body = "a=crypto:1 S inline:hush4|2^31;inline:hush5\r\nk=clear:hush6\r\n\x1b[2J"
    for _ in range(1000):
        ladder.add(0, True, CALLEE, f"BYE sip:u:hush7@h:5060 SIP/2.0\r\n{headers}\r\n\r\n{body}".encode())
    steps = ladder.steps()
    assert (len(steps), re.findall("hush.|\x1b", steps[0].text)) == (200, [])
    assert 'username="u"' in steps[0].text


@pytest.mark.parametrize(
    "text", ["sip:a b@h", "sip:a@h\r\nVia: x", "sip:a@", "sip:a@[1:2]", "sip:a@h:0", "http://h", "sip:a@h>"]
)
def test_what_is_no_sip_address_is_refused(text):
    with pytest.raises(ValueError, match=r"."):
        read_uri(text)


def test_a_request_to_an_address_that_sipmessage_refuses_is_still_read():
    invite = established().sent[0][1].replace(b"INVITE sip:agent@127.0.0.1:5002", b"INVITE sip:qa#1@ring_test:5070;x=")
    assert messages.parse_message(invite).uri.user == "qa#1"


def test_both_ways_are_kept_open_when_the_contact_is_elsewhere():
    network = answered_with(("Contact", "<sip:a@127.0.0.7;transport=tcp>"), transport="tcp")
    network.run(15)
    assert sorted(hop.host for _, data, hop in network.sent if data == messages.KEEP_ALIVE) == [
        "127.0.0.1",
        "127.0.0.7",
    ]


def test_acks_that_do_not_arrive_try_the_other_way_and_the_bye_that_follows_is_no_hang_up():
    network = Network(far_end=lambda network, message: message.cseq.method == "ACK")
    network.run(1)
    network.incoming._account = replace(network.incoming._account, contact="<sip:a@127.0.0.7>")
    network.incoming.answer(media(6000))
    network.run(40)
    assert [hop.host[-1] for _, data, hop in network.sent if data.startswith(b"ACK")][:5] == list("77117")
    assert network.causes()[0] == ["lost"]


@pytest.mark.parametrize(
    ("reason", "cause"),
    [
        ('Q.850;cause=16;text="NORMAL_CLEARING"', "remote_hung_up"),
        ('SIP;cause=200;text="a, b;cause=408", Q.850 ;text="x"; cause=44', "lost"),
        ('SIP;cause=604;text="MEDIA_TIMEOUT"', "lost"),
    ],
)
def test_a_bye_that_blames_the_network_is_no_hang_up(reason, cause):
    network = established()
    network.incoming._send("BYE", lambda *_: None, [("Reason", reason)])
    network.run(1)
    assert network.causes()[0] == [cause]


@pytest.mark.parametrize(
    ("sent_by", "port"),
    [
        ("127.0.0.1:5002", 5002),
        ("127.0.0.1", 5060),
        ("127.0.0.1:5002;rport", 50_000),
        ("192.168.0.2:5002", 50_000),  # behind a NAT
    ],
)
def test_a_peer_that_sends_from_one_port_and_listens_on_another_gets_its_response(sent_by, port):
    network = answered_with()
    bye = far_ends_request(network, "BYE", via=f"SIP/2.0/UDP {sent_by};branch=z9hG4bKfar")
    for _ in range(2):
        network.caller.on_message(bye, CALLEE._replace(port=50_000))
    assert [(data[:11], hop.address) for data, hop in network.caller.transactions.outbox] == [
        (b"SIP/2.0 200", ("127.0.0.1", port))
    ] * 2


@pytest.mark.parametrize(("branch", "status"), [("z9hG4bKfar", b"200"), ("z9hG4bKother", b"481")])
def test_a_cancel_that_comes_too_late_for_a_reinvite_changes_nothing(branch, status):
    network = answered_with()
    network.caller.on_message(far_ends_request(network, "INVITE"), CALLEE)
    network.caller.on_message(far_ends_request(network, "CANCEL", via=f"SIP/2.0/UDP h;branch={branch}"), CALLEE)
    assert [data[8:11] for data, _ in network.caller.transactions.outbox] == [b"200", status]
    assert network.causes()[0] == []


@pytest.mark.parametrize(
    ("old", "new", "contact"),
    [
        (b"INVITE sip:", b"INVITE sips:", "<sips:x@127.0.0.1:5002>"),
        (b"Contact: <sip:", b"Contact: <sips:", "<sips:x@127.0.0.1:5002>"),
        (b"Contact:", b"Record-Route: <sips:proxy;lr>\r\nContact:", "<sips:x@127.0.0.1:5002>"),
        (b"Contact: <sip:", b"Record-Route: <sip:proxy;lr>\r\nContact: <sips:", "<sip:x@127.0.0.1:5002;transport=tls>"),
    ],
)
def test_a_call_that_comes_by_sips_is_answered_with_such_a_contact(old, new, contact):
    network = Network(transport="tls")
    invite, _ = network.caller.transactions.outbox.pop()
    network.callee.on_message(invite.replace(old, new), network.near)
    network.incoming.answer(media(6000))
    responses = [messages.parse_message(data) for data, _ in network.callee.transactions.outbox]
    assert [(each.code, each.headers["Contact"]) for each in responses] == [(180, contact), (200, contact)]


@pytest.mark.parametrize(
    ("contacts", "host"),
    [
        ("<sip:a>;q=0.5, <sip:b>;q=0.9, <sip:c>;q=0.9", "b"),
        ("<tel:1>, <sip:a>;q=0, <sip:b>", "b"),
        ("<sip:a>;q=x", "a"),
    ],
)
def test_a_redirect_leads_to_its_most_preferred_contact(contacts, host):
    moved = Response(302, "")
    moved.headers.add("Contact", contacts)
    assert messages.contact_of(moved).host == host
