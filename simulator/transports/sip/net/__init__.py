"""SIP on the network: sockets, DNS, and placing and taking calls."""
