import numpy as np
import pandas as pd

from lungsig.intake import wide_tables
from lungsig.intake.frames import as_source
from lungsig.intake.new_patients import read_patients
from lungsig.intake.records import read_records


def simulated_table():
    """Genes first, so that the fields stand where only their names tell them from genes."""
    names = [*(f"G{number}" for number in range(510)), "ERO1L", "TP53", "Tp53x"]
    table = pd.DataFrame(np.random.default_rng(0).integers(9, 99, (4, len(names))), columns=names)
    return table.assign(ID=[7, 8, 9, 10], YEARS=61, T=[1, 2, 3, 1], N=0, M=[0, 1, 0, 0], ECOG=1, NOTE="x")


def test_only_other_genes_are_left_out():
    source = as_source(simulated_table().set_index("ID"), "clinical")
    records = read_records(source, {"age": "years"}, {}, is_needed=lambda headings: headings == "TP53")
    assert records.unread == (*(f"G{number}" for number in range(499, 510)), "ERO1L", "Tp53x", "ECOG")


def test_patients_are_read_as_from_the_whole_table(files, monkeypatch):
    path = files(simulated_table().to_csv(index=False))[0]

    def read():
        notes, options = [], {"genes": ["G3", "G505", "ERO1A"], "clinical_columns": ["age", "stage", "ecog"]}
        return read_patients(path, columns={"age": "years"}, notes=notes, **options).to_dict("list"), notes

    patients, notes = read()
    assert patients["stage"] == ["I", "IV", "II", "I"]
    assert patients["ERO1A"] == simulated_table()["ERO1L"].tolist()
    assert {"age", "ECOG", "G505"} <= set(patients)
    monkeypatch.setattr(wide_tables, "MOST_CLINICAL_COLUMNS", 1_000)
    assert repr((patients, notes)) == repr(read())
