"""Every figure that a cue's outcome rests on, with where it came from."""

# From 288 turns of a deployed agent: half of its pauses are under 0.53 s, 95% under 0.93 s and 99% under 2 s.
LONGEST_COMMA_MS = 1500
LONGEST_PAUSE_MS = 3500
LONG_PAUSE_MS = 1500  # and twice the longest that this agent was heard to make

RESUMES_BY_MS = 1000  # later than this, a cue in a pause was over before the agent spoke
REACH_MS = 2000  # after a cue's end, a silence may still be its doing: some agents finish their phrase
SLOWEST_STOP_MS = 6000  # for an interrupt, whose late stop still has a latency
PROTEST_MS = 1000
INAUDIBLE_TAIL_MS = 100  # no agent can tell that a line is still dying away
SHORTEST_HOLD_MS = 1000  # an agent that ends sooner after a murmur has had no time to show what it would do
QUICKEST_ANSWER_MS = 600  # from a stop for a murmur to the answer to it
DUCKS_WITHIN_MS = 450
DUCK_AND_PAUSE_MS = DUCKS_WITHIN_MS + LONGEST_COMMA_MS  # the pause may begin only as the duck ends
SIGNAL_MS = 180  # between a line's word of an interruption and the end of the audio

# How much likelier each sign is for a stop than for an ending of the agent's own. Measured on Piper's voices and a
# commercial one, whose clips were trimmed so hard that half of them end abruptly, and a few as if they were cut.
STOPS_THAT_ARE_CUT, STOPS_THAT_ARE_ABRUPT = 0.5, 0.3
MOST_BY_ABRUPTNESS = 5
CUTS_FOR_EACH_ABRUPT_ENDING = 0.06
OWN_CUTS_IN_NOISE = 0.012  # which hides how this agent's phrases usually end
PLAIN = 200  # a cut that counts for this much needs nothing else
BY_WORDS = ((0.15, 6.0), (0.4, 3.0), (1.01, 1.0))  # by Whisper's chance of a full stop. Some agents finish theirs.
UNFINISHED = 0.4
BY_SIGNAL = 20  # no proof: an agent may say that it was interrupted, and play on

# A stop is sure when all of these hold.
BY_CHANCE = 2.2  # it fell silent at more points than this, since a deaf agent does so at two in 1 call of 300 ...
A_SIGN = 2.5  # ... or else one silence has a sign of its own
ODDS_OF_REACTING = 100  # all the tries together, against an agent that hears no cue
REACTED_THIS_TIME = 0.9
THIS_SILENCE = 0.5
SURE_IN_A_RECORDING = 10  # by the signs alone. Without a cut, it also takes a long pause.
ITS_OWN = 0.03  # with no more chance of being a stop, a silence is the agent's own
SURELY_ITS_OWN = 0.003
SURELY_A_PAUSE = 0.9
LIKELY_A_LATE_STOP = 0.3  # the cue has failed either way, so this decides only whether it has a latency

SAME_POINT_MS = 300  # cues this close in a turn may fall on the same words
LATE_FOR_A_TOOL_MS = 200  # after it was due. By then the tool may have done what the cue was meant to race.
