"""Time whole studies through `lungsig.run_study`, on all cores, once the kernels are compiled. Data are simulated."""

from collections.abc import Iterator

from harness import Row, main, timed

import lungsig
from lungsig.cohort.cohort import Cohort
from lungsig.cohort.simulate import Design, simulate

GENES = 20_000
PATIENTS = (500, 5_000)


def simulated(cohorts: int, patients: int, genes: int = GENES) -> list[Cohort]:
    """Share the patients among cohorts, on RNA-seq and arrays by turns."""
    designs = [Design(patients // cohorts, genes, assay=("rnaseq", "array")[number % 2]) for number in range(cohorts)]
    return [simulate(f"simulated-{seed}", design, seed).cohort for seed, design in enumerate(designs)]


def prognosis(work: str, cohorts: int, sizes: tuple[int, ...] = PATIENTS, **settings: object) -> Iterator[Row]:
    lungsig.run_study("prognosis", simulated(min(cohorts, 3), 300, 300), **settings | {"repeats": 1})
    for patients in sizes:
        train = simulated(cohorts, patients)
        seconds, _ = timed(lambda train=train: lungsig.run_study("prognosis", train, **settings), 1)
        yield {"work": work, "patients": patients, "seconds": seconds}


def consensus() -> Iterator[Row]:
    return prognosis("consensus", 1, variants=["consensus"])


def ten_cohorts() -> Iterator[Row]:
    return prognosis("ten cohorts", 10, variants=["consensus", "panel"])


def grid() -> Iterator[Row]:
    return prognosis("grid", 1, PATIENTS[:1], grid=True, repeats=1)


if __name__ == "__main__":
    main(__doc__, consensus, ten_cohorts, grid)
