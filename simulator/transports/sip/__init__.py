"""SIP calls. protocol/ is the user agent, which has no I/O, and net/ gives it sockets and a clock."""
