"""SIP on the network: sockets, DNS, and placing and taking calls. Start at dialer.py or listener.py."""
