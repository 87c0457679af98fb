# yaml-language-server: $schema=../.ringtest/persona.schema.json
# Who is calling. Hear it with: ringtest say "Hello, is this the right number?" --persona my-caller
voice: en_US-john-medium # any Piper voice, or a plugin's, such as elevenlabs:VOICE_ID
language: en
pace: 1.0 # from 0.5 to 2
pitch_semitones: 0 # from -6 to 6
gain_db: 0
style: neutral # or impatient, angry, calm, hesitant
hesitations: 0% # 10% is one "um" in ten words
reaction: 200ms # added once the agent's turn is over
noise: {bed: office, snr_db: 25} # a bed is a name or a file
about: Friendly, and calling from a desk.
