"""Asterisk's AudioSocket. ringtest plays Asterisk's part, as res_audiosocket.c and app_audiosocket.c do."""
