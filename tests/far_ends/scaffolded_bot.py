"""A bot that begins as those from Pipecat's CLI do: on the runner, with `create_transport`. It goes no further."""

from pipecat.runner.run import main
from pipecat.runner.utils import create_transport
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams


async def bot(runner_args):
    await create_transport(runner_args, dict.fromkeys(("twilio", "telnyx", "plivo"), FastAPIWebsocketParams))
    await runner_args.websocket.close(4000, "It has a transport")


if __name__ == "__main__":
    main()
