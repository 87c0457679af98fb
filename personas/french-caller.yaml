voice: kokoro:ff_siwis
language: fr
about: Speaks French clearly, in a quiet room.
tags: {accent: native, sex: female}
