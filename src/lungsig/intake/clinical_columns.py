"""Which of a file's columns plays which part, from its usual names or from what the user says."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lungsig.cohort.cohort import DAYS_PER_YEAR
from lungsig.errors import InputError, some
from lungsig.intake.clinical_headings import key_of, read_heading
from lungsig.intake.readers.cells import to_numbers, why_no_number
from lungsig.intake.readers.tables import TEXT
from lungsig.scoring.spellings import MISSING, bare

DAYS_IN = {"days": 1.0, "months": DAYS_PER_YEAR / 12, "years": DAYS_PER_YEAR}
UNIT_WORDS = {"days": "days day d", "months": "months month mths mth mos mo", "years": "years year yrs yr"}

# For each part, the names that it goes by: best first, in lower case and without spaces or punctuation.
NAMES = {
    "patient": "patient patientid bcrpatientbarcode casesubmitterid submitterid usubjid subjectid subject caseid "
    "patientno patientnumber pid recordid sample sampleid samplename geoaccession id barcode case",
    "sample": "sample sampleid samplename geoaccession arrayid array celfile title",
    "tissue": "sampletype tissuetype tissue diseasestate sourcenamech1",
    "age": "age ageyears ageinyears ageyrs ageatindex ageatinitialpathologicdiagnosis diagnosisage "
    "ageatdiagnosis ageatsurgery ageatdiagnosisyears ageatsurgeryyears",
    "sex": "sex gender",
    "stage": "stage pstage pathologicstage pathologicalstage ajccpathologicstage ajccpathologictumorstage "
    "ajccstage tumorstage tumourstage stagegroup finalpatstage diseasestage tnmstage "
    "neoplasmdiseasestageamericanjointcommitteeoncancercode ptnm tnm",
    "substage": "substage",
    "t_stage": "tstage ptstage pt t ajccpathologict pathologict pathologytstage pathtstage",
    "n_stage": "nstage pnstage pn n ajccpathologicn pathologicn pathologynstage pathnstage",
    "m_stage": "mstage pmstage pm m ajccpathologicm pathologicm pathologymstage pathmstage "
    "cmstage cm ajccclinicalm clinicalm clinicalmstage",
    "grade": "grade tumorgrade tumourgrade histologicgrade histologicalgrade differentiation",
    "histology": "histology histologytype histologicaltype histologictype primarydiagnosis",
    "smoking": "smoking smokingstatus smokinghistory smoker",
    "chemo": "chemo chemotherapy adjuvantchemo adjuvantchemotherapy hadadjuvantchemo clinicaltreatmentadjuvantchemo",
    "site": "site hospital centre center institution",
    "start_date": "startdate surgerydate dateofsurgery operationdate diagnosisdate dateofdiagnosis "
    "datediagnosis dxdate",
    "last_contact_date": "lastcontactdate dateoflastcontact datelastcontact lastfollowupdate "
    "dateoflastfollowup followupdate lastcontact lastfollowup lastseen",
    "death_date": "deathdate dateofdeath datedeath",
    "recurrence_date": "recurrencedate dateofrecurrence relapsedate dateofrelapse",
}
OUTCOME_PARTS = [
    f"{outcome}_{part}"
    for outcome in ("os", "rfs")
    for part in (*DAYS_IN, "event", *(f"event_{unit}" for unit in DAYS_IN))
]
ALSO_IN = "also_in_"
END_DATES = {"os": "death_date", "rfs": "recurrence_date"}
ANSWERS = {"0": 0, "no": 0, "n": 0, "false": 0, "1": 1, "yes": 1, "y": 1, "true": 1}
# How `--recode` speaks of a cell with nothing in it.
EMPTY = "empty"
# Two records of one thing, kept up to date at different times, differ in fewer than this share of patients.
STRAY_SHARE = 0.1
# Times in whole months are this many days from the truth.
ROUNDING_DAYS = 31.0
# So many values show what a column holds.
SAMPLED = 200
VALUES_SHOWN = 4
MOST_CLINICAL_COLUMNS = 500
ROWS_THAT_TELL = 3  # Whether a further column holds numbers.
is_number = re.compile(r"[-+.\deE]+").fullmatch


_OF_AN_ENDPOINT = re.compile(r"([a-z][a-z0-9_]{0,39}?)_(event|(event_)?(days|months|years))")


def further_endpoint(part: str) -> str | None:
    """Name the endpoint that `part` is the time or the event of, unless that is survival or recurrence."""
    found = _OF_AN_ENDPOINT.fullmatch(part)
    return found[1] if found and found[1] not in ("os", "rfs", "recurrence", *NAMES) else None


def check_parts(columns: Mapping[str, str], recode: Mapping[str, object]) -> None:
    parts = [*OUTCOME_PARTS, *NAMES]
    others = [part for part in [*columns, *recode] if part not in parts]
    if unknown := [part for part in others if not (part.startswith(ALSO_IN) or further_endpoint(part))]:
        raise InputError(
            f"lungsig has no column called {some(unknown)}. Write --column OURS=YOURS, "
            f"where OURS is one of {', '.join(parts)} or {ALSO_IN}COHORT. "
            "A further endpoint is NAME_days and NAME_event, in lower case."
        )


@dataclass
class Columns:
    """A table of text, read part by part. `used` records what was taken for what, and `notes` what couldn't be."""

    place: str
    table: pd.DataFrame
    named: Mapping[str, str]  # The user's choice for each part; empty for "none".
    recode: Mapping[str, Mapping[str, str]]
    used: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._by_key: dict[str, list[str]] = {}
        for name in self.table.columns.unique():
            self._by_key.setdefault(key_of(name), []).append(name)
        self._claimed = {self.called(name) for name in self.named.values()}

    def called(self, name: str) -> str | None:
        """The column of this name, whatever its case and punctuation."""
        name = name.strip()
        if not name:
            return None
        if name in self.table:
            return name
        return next(iter(self._filled_first(key_of(name))), None)

    def find(self, part: str, names: Sequence[str] | None = None) -> str | None:
        """The column for `part`: the user's, or else the first of its usual `names` that has any values."""
        if part in self.named:
            wanted = self.named[part].strip()
            found = self.called(wanted)
            if wanted and found is None:
                raise InputError(
                    f"{self.place} has no column {wanted!r} to read as {part}. It has {some(self.table.columns, 60)}."
                )
            return found if wanted else None
        usual = (name for key in (NAMES[part].split() if names is None else names) for name in self._filled_first(key))
        present = [name for name in usual if part == "patient" or name not in self._claimed]
        filled = (name for name in present if self.table[name].notna().any(axis=None))
        return next(filled, present[0] if present and bare(present[0]) == bare(part) else None)

    def cells(self, name: str) -> pd.Series:
        """Look at a column without taking it for anything."""
        cells = self.table[name]
        return cells if cells.ndim == 1 else cells.iloc[:, 0]

    def unused(self) -> list[str]:
        """Name the columns with any values that have been neither taken nor named."""
        taken = {*self.used.values(), *self._claimed}
        return [name for name in self._could_be_clinical if name not in taken]

    def values_of(self, name: str) -> str:
        """List a column's commonest values with their counts: `Yes: 119, No: 79`."""
        counts = self.cells(name).astype(object).value_counts()
        if len(counts) and counts.iloc[0] == 1 < len(counts) - VALUES_SHOWN:
            return some(counts.index, VALUES_SHOWN)
        return some((f"{value}: {count:,}" for value, count in counts.items()), VALUES_SHOWN)

    def shown(self, name: str) -> str:
        return f"{name!r} ({self.values_of(name)})"

    def take(self, part: str, name: str, as_written: bool = False) -> pd.Series:
        """The cells of column `name`, recoded as the user asked for `part` or else as its heading's legend says."""
        cells = self.cells(name)
        namesakes = [name] if self.named.get(part) == name else self._by_key[key_of(name)]
        for other, copy in self.table.loc[:, self.table.columns.isin(namesakes)].items():
            if other == name and not copy.equals(cells):
                raise InputError(
                    f"{self.place} has several columns called {name!r}, which differ. Rename or remove one."
                )
            if copy.count() and not copy.equals(cells):
                raise InputError(
                    f"{self.place}: {self.shown(name)} and {self.shown(str(other))} could both be {part}, "
                    f"and they differ. Pass {option('column', f'{part}={name}')} "
                    f"or {option('column', f'{part}={other}')}."
                )
        self.used[part] = name
        return cells if as_written else self.decoded(name, self.recode.get(part, {}))

    def decoded(self, name: str, recode: Mapping[str, str] = {}) -> pd.Series:
        """Look at a column as `recode` and its heading's legend say to read it."""
        cells = self.cells(name)
        legend = {
            old: "" if re.match(MISSING, new, re.IGNORECASE) else new for old, new in read_heading(name).legend.items()
        }
        if not (legend or recode):
            return cells
        codes = {code(old): new or None for old, new in (legend | dict(recode)).items()}
        return cells.astype(object).map(lambda cell: codes.get(code(cell), cell), na_action="ignore").astype(TEXT)

    def get(self, part: str) -> pd.Series | None:
        name = self.find(part)
        return None if name is None else self.take(part, name)

    def numbers(self, part: str, name: str, unit: str = "") -> np.ndarray:
        """Read a column of numbers, which may be followed by their `unit`: `65 years`."""
        cells = self.take(part, name)
        values, unreadable = read_numbers(cells, unit)
        if unreadable.any():
            self.refuse(name, cells[unreadable], why_no_number(cells[unreadable].iloc[0]))
        return values

    def ask_about_answers(self, part: str, readings: Sequence[Sequence[str]], doubt: str) -> None:
        """If the column of `part` holds yes or no, offer each of `readings`: what no means, and what yes does."""
        name = self.used[part]
        meant = dict(zip(self.cells(name).fillna(""), self.decoded(name).fillna(""), strict=True))
        answers = {cell: ANSWERS[code(text)] for cell, text in sorted(meant.items()) if code(text) in ANSWERS}
        if answers and part not in self.recode:
            codings = (",".join(f"{cell}={levels[answer]}" for cell, answer in answers.items()) for levels in readings)
            choices = " or ".join(option("recode", f"{part}:{coding}") for coding in codings)
            raise InputError(f"{self.place}: {self.shown(name)} {doubt}. Pass {choices}.")

    def refuse(self, name: str, cells: pd.Series, reason: str) -> NoReturn:
        patients = "patient" if len(cells) == 1 else "patients"
        raise InputError(f"{self.place}, column {name!r}, {patients} {some(cells.index, 3)}: {reason}.")

    @cached_property
    def _could_be_clinical(self) -> list[str]:
        """In a table so wide that it must hold genes, later columns of numbers are passed over, for speed."""
        names = [name for name in self.table.columns.unique() if name]
        if len(names) > MOST_CLINICAL_COLUMNS:
            first_rows = self.table.iloc[:ROWS_THAT_TELL].to_numpy(object, na_value="").T
            genes = {
                name for name, cells in zip(self.table.columns, first_rows, strict=True) if all(map(is_number, cells))
            }
            names = [name for place, name in enumerate(names) if name not in genes or place < MOST_CLINICAL_COLUMNS]
        return [name for name in names if self.cells(name).count()]

    def _filled_first(self, key: str) -> list[str]:
        names = self._by_key.get(key, [])
        return sorted(names, key=lambda name: (not self.cells(name).count(), name)) if len(names) > 1 else names


def option(name: str, value: str) -> str:
    """Write an option as it is typed in a shell."""
    return f"--{name} {shlex.quote(value)}"


def read_numbers(cells: pd.Series, unit: str = "") -> tuple[np.ndarray, np.ndarray]:
    """Return the cells as numbers, which may be followed by `unit`, and which of them are unreadable."""
    text = pa.array(cells.array)  # Given the Series, Arrow has pandas hash its whole index.
    values, unreadable = to_numbers(text)
    if unit and unreadable.any():
        spellings = "|".join([*UNIT_WORDS[unit].split(), unit[0]])
        return to_numbers(pc.replace_substring_regex(text, rf"(?i)(\d) ?({spellings})$", r"\1"))
    return values, unreadable


def matching(cells: pd.Series, pattern: str) -> np.ndarray:
    return cells.str.contains(pattern).fillna(False).to_numpy(bool)


def code(text: str) -> str:
    """A code without its case, or the `.0` that it got in a column of floats."""
    return re.sub(r"(?<=\d)\.0+$", "", text.strip().casefold())
