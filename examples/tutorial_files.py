"""Write the tutorial's SIMULATED patients to a folder, in files like those that a hospital would send.

Usage: python examples/tutorial_files.py FOLDER
"""

import sys
from pathlib import Path

import pandas as pd

from lungsig.cohort.cohort import Cohort
from lungsig.cohort.simulate import Design, simulate

OUTCOME_COLUMNS = ["OS.time", "vital_status"]


def clinical_table(cohort: Cohort) -> pd.DataFrame:
    clinical = cohort.clinical
    columns = {
        "OS.time": clinical["os_days"].astype(int),
        "vital_status": clinical["os_event"].map({1: "Dead", 0: "Alive"}),
        "Age": clinical["age"].astype(int),
        "Gender": clinical["sex"].map({"male": "M", "female": "F"}),
        "Stage": "Stage " + clinical["stage"],
    }
    return pd.DataFrame(columns).rename_axis("Patient ID")


def write(prefix: Path, clinical: pd.DataFrame, cohort: Cohort) -> None:
    clinical.to_csv(f"{prefix}-clinical.csv")
    genes_by_patients = cohort.expression.loc[clinical.index].T.rename_axis("gene")
    genes_by_patients.to_csv(f"{prefix}-expression.tsv", sep="\t", float_format="%g")


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    north = simulate("SIM-N", Design(patients=405), seed=0).cohort
    south = simulate("SIM-S", Design(patients=250, assay="array"), seed=1).cohort
    followed, new = clinical_table(north)[:400], clinical_table(north)[400:]
    write(folder / "north", followed, north)
    write(folder / "south", clinical_table(south), south)
    write(folder / "new", new.drop(columns=OUTCOME_COLUMNS), north)
    print(f"Wrote simulated patients to {folder}: north (400, RNA-seq), south (250, arrays) and new (5, RNA-seq).")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
