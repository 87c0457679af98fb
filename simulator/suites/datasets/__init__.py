"""The data folders of DuplexAct and Full-Duplex-Bench: read as scenarios, and written back for their own scorers."""
