# Both example agents fail this. Their rules take the last day that the caller names.
greeting: required
retries: 1
tools:
  check_availability: {returns: {available: true}, delay: 1s}
  book_room: {returns: {room: 7}}
steps:
  - say: I would like to book a room for Monday instead of Friday.
    timeout: 30s
  - expect: {tool: book_room, args: {day: Monday}}
