"""The ringtest command. Start at `app`, which declares each command and names the module that does its work."""
