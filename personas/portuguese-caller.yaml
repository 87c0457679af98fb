voice: kokoro:pf_dora
language: pt
about: Speaks Brazilian Portuguese clearly, in a quiet room.
tags: {accent: native, sex: female}
