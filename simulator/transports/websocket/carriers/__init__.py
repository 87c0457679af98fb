"""Phone carriers' media streams, in which ringtest plays the carrier."""
