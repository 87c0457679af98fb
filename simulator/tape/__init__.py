"""The record of one call: what the caller was to do, what it did, and what the connection reported."""
