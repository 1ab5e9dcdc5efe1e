"""Reading a few genes of a large table gives what reading all of it gives."""

import numpy as np
import pandas as pd
import pytest

from lungsig.errors import InputError
from lungsig.intake import expression
from lungsig.intake.new_patients import read_patients
from lungsig.intake.readers import outline
from lungsig.intake.readers.files import File

PATIENTS = [f"P{number}" for number in range(12)]
GENES = ["TP53", "ERO1A", "EGFR", "ABSENT"]
CLINICAL = File("clinical.csv", "\n".join(["patient,age", *(f"{patient},60" for patient in PATIENTS)]).encode())
# Neither a gene of the model nor one of the evenly spaced rows.
OTHER = "G51"


@pytest.fixture(autouse=True)
def small_tables_count_as_large(monkeypatch):
    for name, limit in {"FEWEST_BYTES": 0, "FEWEST_ROWS": 0, "FEWEST_SAMPLES": 1, "SPACED_ROWS": 20}.items():
        monkeypatch.setattr(outline, name, limit)


def simulated_counts():
    names = [f"G{number}" for number in range(200)]
    names[3], names[77], names[78], names[199] = "tp53", "ERO1L", "EGFR", "EGFR"
    counts = np.random.default_rng(0).integers(0, 5_000, (len(names), len(PATIENTS)))
    return pd.DataFrame(counts, pd.Index(names, name="gene"), PATIENTS)


def with_cell(table, gene, cell):
    table = table.astype(object)
    table.loc[gene, "P5"] = cell
    return table


def with_symbols(table):
    return table.reset_index().set_axis(pd.Index([f"{row}_at" for row in range(len(table))], name="probe"))


READ_IN_PART = {
    "tabs": lambda table: table.to_csv(sep="\t"),
    "as R quotes it": lambda table: table.rename_axis("").rename({OTHER: 'A,"B"'}).to_csv(quoting=2),
    "without a corner": lambda table: table.to_csv(sep="\t", index_label=False),
    "from Windows": lambda table: "\ufeffCounts\r\n" + table.to_csv(lineterminator="\r\n") + "\r\n",
    "without a last break": lambda table: table.to_csv().rstrip(),
    "decimal commas": lambda table: (table / 7).to_csv(sep=";", decimal=","),
    "logarithms": lambda table: np.log2(table + 1).to_csv(),
    "probes and symbols": lambda table: with_symbols(table).to_csv(),
    "samples called by their files": lambda table: table.add_suffix(".bam").to_csv(),
    "a missing value": lambda table: with_cell(table, "tp53", "n/a").to_csv(),
    "a mistyped number": lambda table: with_cell(table, "tp53", "1.2.3").to_csv(),
    "another gene's mistyped number": lambda table: with_cell(table, OTHER, "1.2.3").to_csv(),
    "none of the genes": lambda table: table[4:70].to_csv(),
    "none of the patients": lambda table: table.add_prefix("other").to_csv(),
}
READ_WHOLE = {
    "a short row": lambda table: table.to_csv().replace(f"{OTHER},", f"{OTHER};"),
    "a long row": lambda table: table.to_csv().replace(f"{OTHER},", f"{OTHER},1,"),
    "cut short": lambda table: table.to_csv()[:-30],
    "a row without an id": lambda table: table.rename({OTHER: ""}).to_csv(),
    "an open quote": lambda table: table.to_csv().replace(f"{OTHER},", f'"{OTHER},'),
    "a closing total": lambda table: table.to_csv() + "Total" + ",1" * len(PATIENTS),
    "a column of totals": lambda table: table.assign(total=9_999).to_csv(),
    "a column of text": lambda table: table.assign(remark="low").to_csv(),
    "symbols last": lambda table: table.assign(symbol=table.index).to_csv(),
    "signals and detection": lambda table: table.add_suffix(".AVG_Signal").assign(Detection=0.01).to_csv(),
    "controls": lambda table: table.rename({OTHER: "POS_A"}).to_csv(),
    "another gene's remnant": lambda table: with_cell(table, OTHER, -0.3).to_csv(),
    "another gene's undetected well": lambda table: with_cell(table / 625 + 8.0001, OTHER, "Undetermined").to_csv(),
    "like Ct": lambda table: with_cell(table / 499 + 20, "tp53", 70).to_csv(),
    "called delta Ct": lambda table: (table / 499).rename_axis("dCt").to_csv(),
    "points between thousands": lambda table: table.map(lambda count: f"{count:,}".replace(",", ".")).to_csv(),
    "patients in rows": lambda table: pd.concat([table.T, table.T.rename("{}x".format)]).to_csv(),
}


def outcome(text):
    notes = []
    try:
        table = read_patients(CLINICAL, File("genes.txt", text.encode()), genes=GENES, notes=notes)
    except InputError as error:
        return str(error)
    return table.to_csv(), table.dtypes.tolist(), notes


@pytest.mark.parametrize("name", READ_IN_PART | READ_WHOLE)
def test_the_values_notes_and_refusals_are_those_of_the_whole_table(name, monkeypatch):
    text = (READ_IN_PART | READ_WHOLE)[name](simulated_counts())
    read_whole, read_matrix = [], expression.read_matrix
    monkeypatch.setattr(expression, "read_matrix", lambda table: read_whole.append(table) or read_matrix(table))
    found = outcome(text)
    assert bool(read_whole) == (name in READ_WHOLE)
    monkeypatch.setattr(outline, "FEWEST_BYTES", np.inf)
    assert found == outcome(text)


def test_a_gene_is_found_under_its_alias_and_averaged_over_its_rows():
    counts = simulated_counts()
    table = read_patients(CLINICAL, File("genes.csv", counts.to_csv().encode()), genes=GENES)
    assert table["ERO1A"].tolist() == counts.loc["ERO1L"].tolist()
    assert table["EGFR"].tolist() == counts.loc["EGFR"].mean().tolist()
