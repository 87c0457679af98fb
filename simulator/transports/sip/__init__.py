"""SIP signalling and RTP media."""
