voice: de_DE-thorsten-medium
language: de
about: Speaks German clearly, in a quiet room.
tags: {accent: native, sex: male}
