"""The options of `ringtest agent`."""

from pathlib import Path
from typing import Annotated

import typer

from simulator.agent.settings import AgentSettings, Deafness, Fault, Finishes, OnVoicemail
from simulator.spec.errors import InputError


def agent(
    host: Annotated[str, typer.Option(metavar="H", help="The address that callers reach it on.")] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="P", min=0, max=65_535, help="For SIP over UDP; 0 picks a free one.")
    ] = 5060,
    http_port: Annotated[
        int, typer.Option(metavar="P", min=0, max=65_535, help="For WebSockets and WebRTC; 0 picks a free one.")
    ] = 0,
    response: Annotated[
        str, typer.Option(metavar="TIME", help="From the end of the caller's speech to the reply.")
    ] = f"{AgentSettings.response_ms}ms",
    stop: Annotated[
        str,
        typer.Option(metavar="TIME", help="From the start of an interruption to the cut. Shorter speech is ignored."),
    ] = f"{AgentSettings.stop_ms}ms",
    fade: Annotated[str, typer.Option(metavar="TIME", help="Fade out over this long, ending at the stop.")] = "0ms",
    finishes: Annotated[
        Finishes, typer.Option(help="What it still says once it has decided to stop. A phrase takes 1.2 s at most.")
    ] = Finishes.NOTHING,
    duck: Annotated[
        float, typer.Option(metavar="DB", min=0, max=40, help="Speak this much quieter until it has decided to stop.")
    ] = 0,
    resume: Annotated[
        str, typer.Option(metavar="TIME", help="Go on this long after a murmur that stopped it. 0s: reply to it.")
    ] = "0s",
    sends_ahead: Annotated[
        bool, typer.Option("--sends-ahead", help="On a WebSocket, send each turn at once, and clear it to stop.")
    ] = False,
    turns: Annotated[int | None, typer.Option(metavar="N", min=1, help="Hang up after this many replies.")] = None,
    lookup: Annotated[
        str, typer.Option(metavar="TIME", help='Say "one moment", and wait this long, before each reply.')
    ] = "0s",
    patience: Annotated[
        str, typer.Option(metavar="TIME", help="Prompt a caller who is silent this long, and later hang up. 0s: never.")
    ] = f"{AgentSettings.patience_ms / 1000:g}s",
    jitter: Annotated[
        str, typer.Option(metavar="TIME", help="Each use of a timing is off by up to this, either way.")
    ] = "0ms",
    deaf: Annotated[
        str, typer.Option(metavar="TIME", help="Ignore the caller for this long after it starts to speak.")
    ] = "0ms",
    deafness: Annotated[
        Deafness, typer.Option(help="mutes: it hears nothing then. discards: speech that begins then never stops it.")
    ] = Deafness.MUTES,
    min_level: Annotated[
        float | None, typer.Option(metavar="DBFS", min=-60, max=0, help="Only speech this loud on average stops it.")
    ] = None,
    min_snr: Annotated[
        float | None,
        typer.Option(metavar="DB", min=0, max=60, help="Answer only speech that is this far above the noise."),
    ] = None,
    race: Annotated[
        str | None,
        typer.Option(metavar="WINDOW", help="Break if a sound begins in this window, as in line_end:600-750:mute."),
    ] = None,
    every: Annotated[int, typer.Option(metavar="N", min=1, help="Show the faults on every Nth call only.")] = 1,
    fault: Annotated[
        list[Fault] | None, typer.Option(metavar="NAME", help=f"May be repeated. One of: {', '.join(Fault)}.")
    ] = None,
    greeting: Annotated[str | None, typer.Option(metavar="TEXT", help="What it says first.")] = None,
    reply: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="What it answers. Several take turns.")
    ] = None,
    short_replies: Annotated[bool, typer.Option("--short-replies", help="Answer in one short sentence.")] = False,
    recordings: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Play this folder's audio files as its replies, and greeting.wav first."),
    ] = None,
    shuffle: Annotated[bool, typer.Option("--shuffle", help="Give its replies in another order on each call.")] = False,
    interrupted_reply: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What it answers in place of that, when it was interrupted.")
    ] = None,
    interview: Annotated[
        bool, typer.Option("--interview", help="Be a refill line that asks for three facts in a random order.")
    ] = False,
    outbound: Annotated[
        OnVoicemail | None, typer.Option(help="Act as if it had called out, and do this when a voicemail answers.")
    ] = None,
    seed: Annotated[
        int, typer.Option(metavar="N", help="Of the first call's interview, shuffle and jitter. Later calls count on.")
    ] = 0,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="Speak this language, such as es. Default: the voice's, or en.")
    ] = None,
    voice: Annotated[
        str | None, typer.Option(metavar="NAME", help="A Piper or Kokoro voice, or openjtalk. Default: the language's.")
    ] = None,
) -> None:
    """Run the reference agent, and print its URLs. It has known timing, and a switch for each fault."""
    from simulator.agent.outbound import OUTBOUND_FAULTS
    from simulator.agent.phrases import speech_in
    from simulator.api.options import duration_option
    from simulator.cli.agent import language_of_agent, line_option, race_option, run_agent

    if sends_ahead and (duration_option("--fade", fade) or duck):
        advice = "Leave out --fade and --duck, or --sends-ahead."
        raise InputError(f"a turn that was sent ahead cannot fade or duck. {advice}")
    if sum(map(bool, (reply, short_replies, recordings, interview))) > 1:
        raise InputError("--reply, --short-replies, --recordings and --interview each say what it answers. Give one.")
    if not interview and Fault.ASKS_UNFORESEEN in (fault or ()):
        raise InputError("the fault asks-unforeseen needs --interview.")
    code = language_of_agent(language, voice)
    speech = speech_in(code)
    usual_replies = speech.short_replies if short_replies else ()
    if interview and code != "en":
        raise InputError("--interview has only English lines. Leave it out, or give --language en.")
    if outbound and code != "en":
        raise InputError("--outbound has only English lines. Leave it out, or give --language en.")
    if outbound and any((reply, short_replies, recordings, interview)):
        raise InputError("--outbound has lines of its own. Leave out the option that says what it answers.")
    if not outbound and (misplaced := OUTBOUND_FAULTS.intersection(fault or ())):
        raise InputError(f"the fault {min(misplaced)} needs --outbound.")
    settings = AgentSettings(
        response_ms=duration_option("--response", response),
        stop_ms=duration_option("--stop", stop),
        fade_ms=duration_option("--fade", fade),
        finishes=finishes,
        duck_db=duck,
        resumes_ms=duration_option("--resume", resume),
        sends_ahead=sends_ahead,
        hangs_up_after=turns,
        lookup_ms=duration_option("--lookup", lookup),
        patience_ms=duration_option("--patience", patience),
        jitter_ms=duration_option("--jitter", jitter),
        deaf_ms=duration_option("--deaf", deaf),
        deafness=deafness,
        min_level_db=min_level,
        min_snr_db=min_snr,
        race=None if race is None else race_option(race),
        faults=frozenset(fault or ()),
        faults_every=every,
        language=code,
        greeting="" if greeting is None else line_option("--greeting", greeting),
        replies=tuple(line_option("--reply", text) for text in reply or usual_replies),
        recordings=str(recordings.absolute()) if recordings else "",
        shuffles=shuffle,
        after_a_cut=line_option("--interrupted-reply", interrupted_reply) if interrupted_reply else "",
        interviews=interview,
        outbound=outbound,
        seed=seed,
        voice=voice or "",
    )
    run_agent(settings, host, port, http_port)
