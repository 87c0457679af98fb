"""`ringtest hunt`: finds the windows in which a cue breaks an agent."""
