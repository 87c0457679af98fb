"""What the service keeps in its database. Each function takes a connection, so several can share a transaction."""
