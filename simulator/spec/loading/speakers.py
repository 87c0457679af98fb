"""Who calls in a scenario when the run asks for a language. It is settled before the lines, which depend on it."""

from pydantic import Field

from simulator.spec.loading.document import Document
from simulator.spec.loading.references import Origin
from simulator.spec.scenario.any_step import Step
from simulator.spec.scenario.call_language import speaking
from simulator.spec.scenario.persona import Persona
from simulator.spec.scenario.scenario import Scenario


class _WhoCalls(Scenario):
    name: str = ""
    steps: list[Step] = Field(default_factory=list)


def persona_in(document: Document, origin: Origin) -> Persona:
    """The document has a scenario's `persona` key, or none."""
    return document.parse(_WhoCalls, origin).persona


def lists_no_speaker(document: Document, origin: Origin, code: str) -> bool:
    """Whether its matrix lists personas, and none speaks the language. If some do, only they call."""
    matrix = document.data.get("matrix") if isinstance(document.data, dict) else None
    listed = matrix.get("persona") if isinstance(matrix, dict) else None
    if not (listed and isinstance(listed, list)):
        return False
    for index, each in enumerate(listed):
        who = document.moved({"persona": ("matrix", "persona", index)}).part({"persona": each})
        if "{{" in str(each) or speaking(persona_in(who, origin), code):
            return False
    return True


def in_the_manner_of(own: Persona, usual: Persona) -> Persona:
    """A scenario that names no voice, as in `persona: {pace: 1.5}`, keeps what it does set."""
    if own.model_fields_set & {"name", "voice"}:
        return usual
    return usual.model_copy(update={key: getattr(own, key) for key in own.model_fields_set - {"language"}})
