"""SIP programs that we did not write, and the calls that they judge. tests/live/test_sip_peers.py runs them."""
