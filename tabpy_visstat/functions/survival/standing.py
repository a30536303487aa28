"""Who is live, who has gone, and of whom the data does not say."""

from dataclasses import dataclass

import numpy as np

from tabpy_visstat.calls.call import Call
from tabpy_visstat.calls.errors import InputError
from tabpy_visstat.calls.notes import Notes
from tabpy_visstat.calls.values.dates import DAY
from tabpy_visstat.functions.core.training import in_training
from tabpy_visstat.functions.survival.arguments import AS_OF, END, START
from tabpy_visstat.functions.survival.histories import superseded
from tabpy_visstat.functions.survival.status import EVENT
from tabpy_visstat.functions.survival.subjects import Subjects
from tabpy_visstat.stats.core.arrays import Bools, Floats
from tabpy_visstat.stats.core.caching import cached_property


@dataclass(frozen=True)
class Standing:
    call: Call
    subjects: Subjects

    @cached_property
    def _subject_count(self) -> Floats | float:
        return 1.0 if self.subjects.count is None else self.subjects.count

    @cached_property
    def _unknown(self) -> Bools:
        return np.isnan(self.subjects.events + self._subject_count) | (self._subject_count == 0)

    @cached_property
    def _ended(self) -> Bools:
        """The rows whose follow-up stopped before the day of as_of."""
        call, still_open = self.call, self.subjects.still_open
        if AS_OF not in call or still_open is None:
            return np.zeros(call.size, bool)
        as_of = call[AS_OF].values
        as_of = as_of - as_of % DAY if call[AS_OF].are_dates else as_of
        return (call[END].values < as_of) & ~still_open

    @cached_property
    def _not_begun(self) -> Bools:
        call = self.call
        if AS_OF not in call:
            return np.zeros(call.size, bool)
        return (call[START].values > call[AS_OF].values) & np.isnan(self.subjects.time)

    @cached_property
    def _superseded(self) -> Bools:
        return superseded(self.call, self.subjects.clock, ~self._ended)

    @cached_property
    def latest(self) -> Bools:
        """The rows that say how their subjects stand now."""
        return ~self._superseded & ~self._not_begun

    @cached_property
    def gone(self) -> Bools:
        return (self.subjects.events == self._subject_count) & ~self._unknown & self.latest

    @cached_property
    def _lapsed(self) -> Bools:
        """Their subjects may have left in another way, or only not have been seen since."""
        return self._ended & self.latest & (self.subjects.events < self._subject_count)

    @cached_property
    def _doubtful(self) -> Bools:
        in_doubt = self.subjects.in_doubt
        return self.latest & ~self._ended & (False if in_doubt is None else in_doubt)

    @cached_property
    def live(self) -> Bools:
        """The marks to forecast. One that is only scored needs no status."""
        without_event = np.where(self._unknown, ~in_training(self.call), self.subjects.events == 0)
        return without_event & self.latest & ~self._ended & ~self._doubtful

    @property
    def live_count(self) -> Floats:
        """How many live subjects each mark adds to a total, or NaN if that is not known."""
        counted = ~self._unknown & self.latest
        live = np.where(counted, self._subject_count - self.subjects.events, 0.0)
        # A count is of the subjects with a status, and so cannot say how many are only scored.
        live[self.live & self._unknown] = 1 if self.subjects.count is None else np.nan
        live[self._lapsed | self._doubtful] = np.nan
        live[: self.call.history] = 0
        return live

    def refuse_other_ways_to_leave(self) -> None:
        several = self.subjects.has_several_other_statuses
        if several and (AS_OF not in self.call or self._lapsed.any()):
            raise InputError(
                "more than one status, or a blank, counts as no event, so a forecast cannot tell "
                "who is live.",
                remedy="Make a field that is true for everyone who has left, for any reason, and "
                "pass that as event, with no event_value.",
                argument=EVENT.name,
            )

    def explain(self, notes: Notes) -> None:
        notes.marks(self._superseded, "Its subject's forecast is on that subject's last row.")
        notes.marks(self._not_begun, "It has not begun by as_of, so it has no forecast.")
        notes.marks(
            self._lapsed,
            "It ends before as_of without the event, so it may not be live and has no forecast.",
            "If it has left, count that as the event. If it goes on in another row, pass subject. "
            "If end is only when it was last seen, leave out as_of.",
        )
        notes.marks(
            self._doubtful & ~self._unknown,
            "Its status does not show that it is live, so it has no forecast.",
            "Give an end to all who have had the event, and a status to all.",
        )
        neither = self.latest & ~(self.live | self.gone | self._lapsed)
        notes.marks(neither & self._unknown, "Its status is unknown, so it has no forecast.")
        notes.marks(
            neither & ~self._unknown & ~self._doubtful,
            "Only some of its subjects have had the event, so no one forecast fits them.",
            f"Give the live ones a {self.call.noun} of their own.",
        )
        if self.subjects.has_several_other_statuses:
            notes.marks(self.live, "It counts as live by its end, whatever its status.")
