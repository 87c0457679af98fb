voice: kokoro:jf_alpha
language: ja
about: Speaks Japanese clearly, in a quiet room.
tags: {accent: native, sex: female}
