"""`ringtest probe`: measures how an agent is tuned."""
