"""The service's database. Start at `tables`. Each query takes a connection, so several can share a transaction."""
