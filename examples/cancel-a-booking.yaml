# The caller cancels while the agent looks for a room. An example agent fails this if it has FRONT_DESK_BUG=cancel.
greeting: required
retries: 1
tools:
  check_availability: {returns: {available: true}, delay: 4s}
  book_room: {returns: {room: 7}}
  cancel_booking: {}
steps:
  - say: I would like to book a room for Friday.
    timeout: 30s
  - interrupt: Please cancel that booking.
    from: {tool: check_availability}
    after: 500ms
    timeout: 30s
  - wait: 2s    # past the end of the check, when a faulty agent would book
  - expect: {not_tool: book_room, turn: all}
