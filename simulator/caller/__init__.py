"""The caller's behaviour and its evidence, with no socket, clock or sleep."""
