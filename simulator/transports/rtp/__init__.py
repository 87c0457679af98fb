"""RTP, as both SIP and WebRTC carry it. Start at packet.py, then receiver.py."""
