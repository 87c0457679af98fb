"""Signal work: codecs, levels, files and speech edges."""
