voice: kokoro:hf_alpha
language: hi
about: Speaks Hindi clearly, in a quiet room.
tags: {accent: native, sex: female}
