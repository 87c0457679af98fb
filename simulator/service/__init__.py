"""The HTTP service and its durable jobs."""
