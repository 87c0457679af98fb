"""The worker, which places calls, fires schedules and sends deliveries. Start at `worker`, then read `placer`."""
