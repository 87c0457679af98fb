"""A NAT, and a platform beyond it, in network namespaces of their own. This process must be in one already.

this process ---- router, with nftables ---- Kamailio, rtpengine and SIPp
 192.168.7.2      192.168.7.1 | OUTER         at several addresses, each of which the router treats in its own way
"""

import subprocess
from pathlib import Path

INNER, OUTER, PRIVATE_OUTER = "192.168.7.2", "198.51.100.1", "10.20.0.1"
FORWARDED = "21000-21019"
HOSTS = {
    "kept": "198.51.100.2",  # the NAT keeps our ports, as Linux does where it can
    "changed": "198.51.100.3",
    "private-kept": "10.20.0.2",  # as an office's PBX is, from a container
    "private-changed": "10.20.0.3",
    "no-tcp": "198.51.100.4",
    "no-fragments": "198.51.100.5",
}

_RULES = f"""
table ip router {{
  chain out {{
    type nat hook postrouting priority srcnat
    ip daddr {{ {HOSTS["changed"]}, {HOSTS["private-changed"]} }} masquerade fully-random
    oifname outer masquerade
  }}
  chain in {{ type nat hook prerouting priority dstnat; iifname outer udp dport {FORWARDED} dnat to {INNER}; }}
  chain itself {{ type filter hook input priority filter; iifname outer drop; }}
  chain before_reassembly {{
    type filter hook prerouting priority -450
    ip daddr {HOSTS["no-fragments"]} ip frag-off & 0x3fff != 0 drop
    ip daddr {HOSTS["no-tcp"]} meta l4proto tcp drop
  }}
}}
"""


async def _namespace(lab, name):
    holder = await lab.start(["unshare", "--net", "sh", "-c", "echo ready; exec sleep infinity"], name)
    await lab.until(lambda: lab.log(name))
    return holder.pid, ["nsenter", f"--target={holder.pid}", "--net"]


def _run(enter, *commands, text=None):
    subprocess.run([*enter, "sh", "-ec", "\n".join(commands)], input=text, text=True, check=True)


def _link(name, *addresses):
    return [*(f"ip address add {each}/24 dev {name}" for each in addresses), f"ip link set {name} up"]


async def set_up(lab):
    """Returns the words that run a command beyond the NAT."""
    (router, in_router), (outside, beyond) = await _namespace(lab, "router"), await _namespace(lab, "outside")
    _run([], f"ip link add lan type veth peer name inner netns {router}", *_link("lan", INNER))
    _run(in_router, f"ip link add outer type veth peer name wan netns {outside}", *_link("inner", "192.168.7.1"))
    _run(in_router, *_link("outer", OUTER, PRIVATE_OUTER), "echo 1 > /proc/sys/net/ipv4/ip_forward")
    _run(in_router, "nft -f -", text=_RULES)
    _run(beyond, "ip link set lo up", *_link("wan", *HOSTS.values()))
    _run([], "ip route add default via 192.168.7.1")

    lab.enter = beyond
    interfaces = [f"--interface={host}/{host}" for host in HOSTS.values()]
    in_userspace = ["--config-file=none", "--table=-1", "--foreground", "--log-stderr", "--num-threads=2"]
    ports = ["--listen-ng=127.0.0.1:2223", "--port-min=22000", "--port-max=23000"]
    await lab.start(["rtpengine", *in_userspace, *interfaces, *ports], "rtpengine", 2223)
    listen = [word for host in HOSTS.values() for word in ("-l", f"{host}:5060")]
    config = Path(__file__).with_name("edge.cfg")
    await lab.start(["kamailio", "-DD", "-E", "-m", 32, "-f", config, "-Y", ".", "-w", ".", *listen], "kamailio", 5060)
    return beyond
