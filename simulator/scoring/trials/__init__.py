"""The rules of published full-duplex protocols, one file for each."""
