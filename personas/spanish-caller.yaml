voice: kokoro:ef_dora
language: es
about: Speaks Spanish clearly, in a quiet room.
tags: {accent: native, sex: female}
