"""Builds SIPp scenarios. SIPp exits with an error if a message is missing, out of turn, or fails a check."""

from xml.sax.saxutils import quoteattr

CONTACT = "Contact: <sip:agent@[local_ip]:[local_port];transport=[transport]>"

_KEPT = {"from": "From:", "to": "To:", "cseq": "CSeq:"}


def sdp(direction="sendrecv", version=1, formats="0", port="[media_port]", lines=()):
    head = ["v=0", f"o=- 1 {version} IN IP[local_ip_type] [local_ip]", "s=-", "c=IN IP[media_ip_type] [media_ip]"]
    return "\n".join([*head, "t=0 0", f"m=audio {port} RTP/AVP {formats}", *lines, f"a={direction}"])


def expect(what, *patterns, absent=(), actions="", options=""):
    """A request by its method, or a response by its status. Each pattern must be somewhere in it."""
    checks = [(pattern, "check_it") for pattern in patterns] + [(pattern, "check_it_inverse") for pattern in absent]
    actions += "".join(f'<ereg regexp={quoteattr(p)} search_in="msg" {how}="true" assign_to="x"/>' for p, how in checks)
    kind = "response" if isinstance(what, int) else "request"
    return f'<recv {kind}="{what}" {options}>{f"<action>{actions}</action>" if actions else ""}</recv>'


def invite(*patterns, absent=(), actions=""):
    kept = "".join(f'<ereg regexp=".*" search_in="hdr" header="{h}" assign_to="{v}"/>' for v, h in _KEPT.items())
    kept += '<ereg regexp=".*" search_in="hdr" header="Via:" assign_to="via"/>'
    kept += '<ereg regexp="sips?:[^>]*" search_in="hdr" header="Contact:" assign_to="contact"/>'
    return expect("INVITE", *patterns, absent=absent, actions=kept + actions, options='rrs="true"')


def send(lines, body="", typed=True, repeats=False):
    lines = [*lines, *(["Content-Type: application/sdp"] if body and typed else []), "Content-Length: [len]"]
    text = "\n".join([*lines, "", body])
    options = ' retrans="500"' * repeats
    return f"<send{options}><![CDATA[\n{text}\n\n]]></send>"


def to_invite(status, *headers, body="", typed=True, tag="s", later=False, contact=CONTACT):
    """`later` is for when another request has come since the INVITE."""
    via, cseq = ("Via:[$via]", "CSeq:[$cseq]") if later else ("[last_Via:]", "[last_CSeq:]")
    head = [f"SIP/2.0 {status}", via, "[last_Record-Route:]", "From:[$from]", f"To:[$to];tag={tag}", "[last_Call-ID:]"]
    return send([*head, cseq, contact, *headers], body, typed, repeats=status.startswith("200"))


def reply(status="200 OK", *headers, body=""):
    echoed = ["[last_Via:]", "[last_From:]", "[last_To:]", "[last_Call-ID:]", "[last_CSeq:]"]
    return send([f"SIP/2.0 {status}", *echoed, *headers], body)


def request(method, number, *headers, body="", typed=True):
    """From the called end."""
    head = [f"{method} [$contact] SIP/2.0", "Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch]"]
    dialog = ["[routes]", "From:[$to];tag=s", "To:[$from]", "Call-ID: [call_id]", f"CSeq: {number} {method}"]
    return send([*head, *dialog, "Max-Forwards: 70", CONTACT, *headers], body, typed, repeats=method != "ACK")


def reinvite(number, offer, *patterns, answer=""):
    accepted = expect(100, options='optional="true"') + expect(200, *patterns)
    return request("INVITE", number, body=offer) + accepted + request("ACK", number, body=answer)


def answered(*patterns, headers=(), body=None, **options):
    ringing = invite(*patterns) + to_invite("180 Ringing")
    return ringing + to_invite("200 OK", *headers, body=body or sdp(), **options) + expect("ACK")


def pause(seconds):
    return f'<pause milliseconds="{round(seconds * 1000)}"/>'


def hung_up(*patterns):
    return expect("BYE", *patterns) + reply()


def hangs_up(number, *headers):
    return request("BYE", number, *headers) + expect(200)


async def start(lab, *steps, transport="udp", host="127.0.0.1", calls=1, options=("-rtp_echo",), port=None):
    """Returns the process, and the address at which it answers."""
    port, text = port or lab.port(), "".join(steps)
    used = [name for name in ("x", "via", "contact", *_KEPT) if f'assign_to="{name}"' in text]
    reference = f'<Reference variables="{",".join(used)}"/>' if used else ""
    (lab.folder / f"{port}.xml").write_text(
        f'<?xml version="1.0"?>\n<scenario name="peer">{text}{reference}</scenario>'
    )
    addresses = ["-i", host, "-p", port, "-mi", host, "-mp", lab.port(), "-ci", "127.0.0.1", "-cp", lab.port()]
    scenario = ["-sf", f"{port}.xml"] if text else []
    command = ["sipp", *scenario, *addresses, "-t", f"{transport[0]}1", "-m", calls, "-nostdin", "-trace_err", *options]
    process = await lab.start(command, f"sipp-{port}", port)
    written = f"[{host}]" if ":" in host else host
    return process, f"sip:agent@{written}:{port}" + (";transport=tcp" if transport == "tcp" else "")


def calls_out(callee, *patterns, offer=True, headers=()):
    """The steps of an agent that calls, and stays until it is hung up on."""
    via = "Via: SIP/2.0/[transport] [local_ip]:[local_port];branch=[branch];rport"
    dialog = [via, "From: <sip:agent@[local_ip]>;tag=a", "Call-ID: [call_id]", "Max-Forwards: 70", CONTACT]
    first = [f"INVITE sip:{callee} SIP/2.0", *dialog, f"To: <sip:{callee}>", "CSeq: 1 INVITE", *headers]
    ack = ["ACK [next_url] SIP/2.0", *dialog, "[routes]", "[last_To:]", "CSeq: 1 ACK"]
    return (
        send(first, sdp() * offer, repeats=True),
        *(expect(status, options='optional="true"') for status in (100, 180)),
        expect(200, "X-Ringtest-Call: 2", *patterns, options='rrs="true"'),
        send(ack, sdp() * (not offer)),
        hung_up(),
    )
