"""`ringtest say`."""

import wave
from pathlib import Path

import numpy as np

from simulator.audio.codecs.g711 import PCMU, RATE
from simulator.audio.samples import FRAME_MS, Pcm, samples_in, to_pcm
from simulator.caller.script import Script
from simulator.engine.mixer import Mixer
from simulator.report.text import printable
from simulator.spec.config.config import library_folder, load_models
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Library
from simulator.spec.loading.references import Folder
from simulator.spec.scenario.call_language import language_option
from simulator.spec.scenario.persona import Persona
from simulator.spec.scenario.scenario import Scenario
from simulator.speech.render import render_script
from simulator.tape.actions import spoken_in
from simulator.tape.tape import MAX_RECORDING_RATE

_MARGIN_MS = 600  # of the bed alone, on both sides


def write_line(
    text: str,
    persona_name: str | None,
    bed: str | None,
    out: Path,
    config: Path | None,
    *,
    over_g711: bool,
    language: str | None = None,
) -> None:
    if out.suffix.lower() != ".wav":
        raise InputError(Problem("must end in .wav", "--out"))
    library = Library(library_folder(config), persona_for_all=persona_name, language=language_option(language))
    persona = library.persona_of_the_run() or Persona()
    noise = {"noise": {"bed": bed, "snr_db": persona.noise.snr_db}} if bed else {}
    document = Document({"name": "say", "steps": [{"say": text}], **noise})
    try:
        scenario = document.parse(Scenario, Folder(Path.cwd())).model_copy(update={"persona": persona})
    except InputError as error:
        problems = (Problem(each.message, "--noise" if "noise" in each.field else "TEXT") for each in error.problems)
        raise InputError(*problems) from None
    if misfits := [message for _, message in scenario.misfits()]:
        raise InputError(*misfits)
    script = render_script(scenario, RATE if over_g711 else MAX_RECORDING_RATE, load_models(config))
    pcm = PCMU.decode(PCMU.encode(_played(script)).tobytes()) if over_g711 else _played(script)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with out.open("wb") as raw, wave.open(raw, "wb") as file:
            file.setparams((1, 2, script.rate, 0, "NONE", ""))
            file.writeframes(pcm.tobytes())
    except OSError as error:
        raise InputError(Problem(f"cannot write {out}: {error.strerror}", "--out")) from None
    print(printable(f"{out}: {persona.name}, {len(pcm) / script.rate:.1f} s"))


def _played(script: Script) -> Pcm:
    mixer, (line,) = Mixer(script, seed=0), spoken_in(script.actions)
    frame, margin = samples_in(FRAME_MS, script.rate), samples_in(_MARGIN_MS, script.rate)
    mixer.play(line, margin)
    mixed = np.zeros((line.length + 2 * margin) // frame * frame, np.float32)
    mixer.mix_into(mixed, 0)
    return to_pcm(mixed)
