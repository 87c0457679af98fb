"""Voice activity detection: `live` during a call, `offline` after it, and the exact edges that both share."""
