"""`ringtest serve`: the API in `http`, the worker in `work`, and the database in `store`. Start at `server`."""
