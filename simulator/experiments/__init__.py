"""Experiments choose the next calls from the results so far. They place and score nothing themselves.

Each is two pure functions of the calls that have ended. So a run can stop at any point and keep what it has, and any
process of the service can go on with it.
"""
