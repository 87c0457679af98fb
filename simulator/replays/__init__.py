"""Turns a call that has happened into a scenario that repeats it. Start at `make_replay` in replay.py.

sources.py reads a recording or a transcript into an `Original`, what_went_wrong.py scores it, and drafting.py
writes the scenario's steps.
"""
