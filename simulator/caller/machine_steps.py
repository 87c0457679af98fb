"""What a machine does once its recording has played: it takes a message, or waits for a choice from its menu."""

from collections.abc import Sequence

from simulator.audio.samples import Samples, Span
from simulator.caller.script import Script
from simulator.caller.turn_taking import STILL_GOING, TurnTaking, Waiting
from simulator.spec.scenario.steps import REPLY_TIMEOUT_MS
from simulator.tape.actions import BEFORE_THE_BEEP_ENDS_MS, IDLE_MS, ExpectAction, MachineAction
from simulator.tape.tape import PlayedStep


class MachineSteps(TurnTaking):
    def __init__(self, script: Script) -> None:
        super().__init__(script)
        self._key_tones: list[Span] = []
        self._menu_is_open = False

    @property
    def listens_for_keys(self) -> bool:
        """For their tones. Only a menu must know of those during the call."""
        action = self.steps[-1].action if self.steps else None
        return self._menu_is_open or (isinstance(action, MachineAction) and "dtmf" in action.other_replies)

    def on_key_tones(self, tones: Sequence[Span]) -> None:
        """Takes those of the last second or so, of which some are known already."""
        for tone in tones:
            if self._key_tones and tone.start <= self._key_tones[-1].end:
                self._key_tones[-1] = Span(self._key_tones[-1].start, max(tone.end, self._key_tones[-1].end))
            else:
                self._key_tones.append(tone)
                self.wake_at = 0

    @property
    def _follows_a_machine(self) -> bool:
        return any(isinstance(played.action, MachineAction) for played in self._lines[-1:])

    def _record_a_message(self, action: MachineAction) -> Waiting[None]:
        """A message is over after a silence in which an agent would start to wonder where the caller is."""
        beep_end = self._last_line.end
        patience = max(action.timeout, self._samples(REPLY_TIMEOUT_MS))  # so that a late one is heard out too
        yield from self._await_speech(beep_end, patience, beep_end - self._samples(BEFORE_THE_BEEP_ENDS_MS))
        while self._phrases and not self._has_come(over_at := self._quiet_since() + self._samples(IDLE_MS)):
            yield min(over_at, STILL_GOING)

    def _await_a_choice(self, action: ExpectAction) -> Waiting[None]:
        """Goes on after the keys, or after speech that no key follows. An agent may say "one moment" first."""
        menu, start, wanted = self._last_line, self._now, len(action.condition.wants("dtmf") or "")
        self.steps.append(PlayedStep(action, start, Span(start, menu.end + action.timeout)))
        self._menu_is_open = True
        while (count := self._keys_since(menu.start)) < wanted:
            has_spoken = not count and action.condition.wants("or_says") and self._quiet_since() > menu.end
            over_at = self._quiet_since() + self._samples(IDLE_MS) if has_spoken else menu.end + action.timeout
            if self._has_come(over_at):
                break
            yield min(over_at, STILL_GOING)
        self.steps[-1] = PlayedStep(action, start, Span(start, self._now))
        self._menu_is_open, self._turn_opener = False, None

    def _keys_since(self, moment: Samples) -> int:
        """A gateway may send each key both as an event and as a tone."""
        as_events = sum(key.span.start >= moment for key in self._keys)
        return max(as_events, sum(tone.start >= moment for tone in self._key_tones))

    def _quiet_since(self) -> Samples:
        return self._phrases[-1].end if self._phrases else 0
