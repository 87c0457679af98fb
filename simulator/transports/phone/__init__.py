"""The phone network, through the user's Twilio account. Start at dialer.py."""
