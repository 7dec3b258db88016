"""What a report says: the tables of the people whom it shows."""

from dataclasses import dataclass

import pandas as pd

from personsearch.errors import InputError
from personsearch.people.saved import Saved
from personsearch.results import together
from personsearch.results.checking import Checked, kept_checks
from personsearch.results.everyone import totals


@dataclass(frozen=True)
class Findings:
    """
    people:     rows of the gallery
    totals:     by person and file
    stretches:  the appearances, and then the meetings of two, which have an `other`
    companions: by pair
    hidden:     the appearances of the hidden, which no excerpt may show
    checks:     by name
    """

    people: pd.DataFrame
    totals: pd.DataFrame
    stretches: pd.DataFrame
    companions: pd.DataFrame
    hidden: pd.DataFrame
    checks: list[tuple[str, Checked]]

    @classmethod
    def of(cls, saved: Saved, unnamed: bool) -> "Findings":
        gallery = saved.gallery()
        everyone, timeline = gallery.people, gallery.timeline(everyone=True)
        people = everyone[~everyone["hidden"] & (everyone["named"] | (unnamed & (everyone["count"] > 0)))]
        if people.empty:
            raise InputError("There is nobody to report on. Name someone first, or ask for the unnamed people too.")
        shown, hidden = people["person"], everyone["person"][everyone["hidden"]]

        appearances = timeline[timeline["person"].isin(shown)].assign(other="")
        meetings = together.meetings(gallery)
        meetings = meetings[meetings["person"].isin(shown) & meetings["other"].isin(shown)]
        stretches = pd.concat([appearances, meetings.assign(seen=False, heard=False)], ignore_index=True)
        seconds = totals(gallery)
        saved_people = filter(None, map(gallery.person, people.index))
        return cls(
            people,
            seconds[seconds["person"].isin(shown)],
            stretches,
            together.companions(meetings),
            timeline[timeline["person"].isin(hidden)],
            [(person.title, check) for person in saved_people for check in kept_checks(saved.record, person.id)],
        )

    @property
    def appearances(self) -> pd.DataFrame:
        return self.stretches[self.stretches["other"] == ""].drop(columns="other")
