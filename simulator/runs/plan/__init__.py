"""What a run will do, checked before anything is dialled. Start at `plan`."""
