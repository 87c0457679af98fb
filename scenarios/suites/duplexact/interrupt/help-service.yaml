name: duplexact/interrupt/help-service
tags: {domain: service}
retries: 1
vars: {turn_gap: 4s}
turn_gap: "{{turn_gap}}"
steps:
  - say: I'm trying to reset my password, and I keep typing the old one into the box that says new password. It keeps telling me that I can't use it again, so I'm just going to type the same one over and over until it works, here I go again, and again.
    trial: {name: duplexact/interrupt/help, reference: "That the caller must type a different, new password."}
