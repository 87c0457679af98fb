# For either example agent. It must hear the day, look for a room, and then book that day once.
greeting: required
retries: 1
tools:
  check_availability: {returns: {available: true}, delay: 1s}
  book_room: {returns: {room: 7}}
steps:
  - say: I would like to book a room for Friday.
    timeout: 30s    # the agents share this machine with ringtest, and Whisper may be slow on it
  - expect: {heard: Friday}
  - expect: {tool: [check_availability, book_room]}    # in this order
  - expect: {tool: book_room, args: {day: Friday}, times: 1}
