"""qPCR's and NanoString's readers beside the libraries that they stand on, and how panels rank simulated patients."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from harness import comparison, cpu_seconds, main

from lungsig import read_cohort, run_study
from lungsig.cohort.simulate import Design, simulate
from lungsig.engine.pooling import as_reference
from lungsig.intake.expression import read_expression
from lungsig.intake.frames import as_source
from lungsig.intake.records import read_records
from lungsig.preprocess.transport import calibrate
from lungsig.scoring.predict import predict

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from assay_files import HOUSEKEEPING, panel_logs, probes, quantstudio, wells, write_lanes

pa.set_cpu_count(1)
PATIENTS, SEEDS = 500, 5


def normal(mean, genes):
    values = np.random.default_rng(0).normal(mean, 2, (PATIENTS, genes)).round(2)
    return pd.DataFrame(values, [f"P{n:04d}" for n in range(PATIENTS)], [f"G{n}" for n in range(genes)])


def mean_ct(path, skipped):
    """What a script does: read with pyarrow, and average the replicates with pandas."""
    table = pa.csv.read_csv(
        path,
        pa.csv.ReadOptions(skip_rows=skipped),
        pa.csv.ParseOptions(delimiter="\t", invalid_row_handler=lambda row: "skip"),
        pa.csv.ConvertOptions(null_values=["Undetermined"]),
    )
    return table.to_pandas().pivot_table("CT", "Sample Name", "Target Name")


def lane_counts(folder):
    def counts(path):
        summary = path.read_bytes().partition(b"<Code_Summary>\n")[2].partition(b"</Code_Summary>")[0]
        return pa.csv.read_csv(pa.py_buffer(summary)).to_pandas().set_index("Name")["Count"]

    return pd.concat({path.name: counts(path) for path in folder.iterdir()}, axis=1)


def as_frame(path):
    return pa.csv.read_csv(path).to_pandas()


def readers():
    """From a file to a matrix under the patients' ids, in CPU time."""
    ct, counts = normal(28, 96), np.exp2(normal(9, 800)).astype(int)
    records = read_records(as_source(pd.DataFrame({"patient": ct.index, "age": 65}), "clinical"), {}, {})
    with tempfile.TemporaryDirectory() as scratch:
        long, wide, export, lanes = (Path(scratch, name) for name in ("long.txt", "wide.csv", "export.csv", "lanes"))
        table = wells(ct)
        table.loc[::50, "ct"] = "Undetermined"
        text = quantstudio(table).replace("\tComments", "")
        long.write_text(text, newline="")
        skipped = text[: text.index("Well\tOmit")].count("\n")
        ct.astype(object).mask(ct > 32, "Undetermined").T.rename_axis("Ct").to_csv(wide)
        probes(counts).to_csv(export, index=False)
        write_lanes(lanes, counts)
        for work, path, peer in (
            (f"qPCR, {len(table):,} wells", long, lambda: mean_ct(long, skipped)),
            (f"qPCR, wide, {PATIENTS} x 96", wide, lambda: as_frame(wide).apply(pd.to_numeric, errors="coerce")),
            (f"{PATIENTS} RCC files of 800 genes", lanes, lambda: lane_counts(lanes)),
            (f"nSolver export, {PATIENTS} x 800", export, lambda: as_frame(export)),
        ):
            ours = cpu_seconds(lambda path=path: read_expression(path, records))
            yield comparison(work, "pyarrow and pandas", cpu_seconds(peer), ours)


def ranks():
    """Spearman's correlation of a panel's gene score with that of the same patients' counts, and with the truth."""
    found = pd.DataFrame([row for seed in range(SEEDS) for row in _ranks(seed)])
    for panel, rows in found.groupby("panel", sort=False):
        lowest, mean = rows["counts"].min(), rows["counts"].mean()
        yield {"panel": panel, "with counts": mean, "lowest": lowest, "with the truth": rows["truth"].mean()}


def _ranks(seed):
    training = simulate("rnaseq", Design(), seed).cohort
    new, truth = simulate("new", Design(patients=200), SEEDS + seed)
    study = run_study("prognosis", train=[training], variants=["panel"], repeats=1, folds=2, random_sets=0)
    model, rng = study.model("panel"), np.random.default_rng(seed)
    logs = panel_logs(new.expression.astype(float), seed)[[*model.signature, *HOUSEKEEPING]]
    ct = (36 - logs + rng.normal(0, 0.2, logs.shape)).round(2)
    counts = pd.DataFrame(rng.poisson(np.exp2(logs)), logs.index, logs.columns)
    # Without reference genes, as if the loading were equal.
    panels = {"qPCR": (ct, "ct", HOUSEKEEPING), "NanoString": (counts, "counts", HOUSEKEEPING)}
    panels["qPCR, not normalised"] = (40 - ct, "log2", ())

    def scores(model, cohort, platform):
        table = cohort.expression.assign(age=65, sex="male", stage="I", platform=platform)
        return pd.Series(predict(model, table, "")["risk_score"], table.index)

    on_counts = scores(model, new, "rnaseq")
    yield {"panel": "RNA-seq", "counts": 1.0, "truth": on_counts.corr(truth["risk_module"], method="spearman")}
    for name, (values, scale, references) in panels.items():
        panel = read_cohort("panel", new.clinical, values, scale=scale, reference_genes=references, simulated=True)
        on_panel = scores(calibrate(model, as_reference(panel)), panel, "panel")
        agreement = pd.DataFrame({"counts": on_counts, "truth": truth["risk_module"]}).corrwith(
            on_panel, method="spearman"
        )
        yield {"panel": name, **agreement}


if __name__ == "__main__":
    main(__doc__, readers, ranks)
