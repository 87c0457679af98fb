"""The HTTP API. Start at `app`, which gathers the routes, and at `routes`, which says how a handler is written."""
