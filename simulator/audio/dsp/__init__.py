"""Signal processing: levels, pitch, tones, echo and resampling."""
