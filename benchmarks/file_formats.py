"""Each reader beside the library that it stands on, in CPU seconds, on simulated files. R's files need Rscript."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pyreadstat
import rdata
from harness import comparison, cpu_seconds, main
from scipy import sparse

from lungsig.intake.readers import geo, quantifiers
from lungsig.intake.readers.files import read_file
from lungsig.intake.readers.matrix import read_matrix
from lungsig.intake.readers.tables import as_table, read_table

pa.set_cpu_count(1)
PATIENTS, GENES = 200, 20_000
SAVE_IN_R = f"""
values <- matrix(round(rnorm({GENES * PATIENTS}, 8, 2), 4), {GENES})
dimnames(values) <- list(paste0("G", 1:{GENES}), paste0("P", 1:{PATIENTS}))
saveRDS(values, "matrix.rds")
frame <- as.data.frame(values)
save(frame, file = "frame.RData")
if (requireNamespace("SummarizedExperiment")) {{
  saveRDS(Biobase::ExpressionSet(values), "ExpressionSet.rds")
  saveRDS(SummarizedExperiment::SummarizedExperiment(list(values)), "SummarizedExperiment.rds")
}}
"""


def beside(work, ours, library, theirs):
    return comparison(work, library, cpu_seconds(theirs), cpu_seconds(ours))


def matrix_of(path):
    return read_matrix(as_table(read_file(path)))


def table_of(path):
    return read_table(read_file(path))


def by_pyarrow(*paths, skip_rows=0):
    """Rows of another width, such as SOFT's own lines, are skipped."""
    parsing = pa.csv.ParseOptions(delimiter="\t", invalid_row_handler=lambda row: "skip")
    reading = pa.csv.ReadOptions(skip_rows=skip_rows, block_size=2**22)
    return [pa.csv.read_csv(path, reading, parsing) for path in paths]


def expression():
    values = np.random.default_rng(0).normal(8, 2, (GENES, PATIENTS)).round(4)
    genes = pd.Index([f"G{number}" for number in range(GENES)], name="ID_REF")
    return pd.DataFrame(values, genes, [f"GSM{number}" for number in range(PATIENTS)])


def clinical(patients=20_000):
    rng = np.random.default_rng(0)
    codes = {f"code{number}": rng.integers(2, size=patients) for number in range(10)}
    measures = {f"size{number}": rng.normal(60, 9, patients).round(1) for number in range(10)}
    texts = {f"text{number}": rng.choice(["IA", "IIB", "IIIA"], patients) for number in range(5)}
    return pd.DataFrame({"patient": [f"P{number}" for number in range(patients)], **codes, **measures, **texts})


def r_files():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["Rscript", "-e", SAVE_IN_R], cwd=folder, check=True, capture_output=True)
        for path in sorted(Path(folder).iterdir()):
            yield beside(path.name, partial(matrix_of, path), "rdata's parser", partial(rdata.parser.parse_file, path))


def anndata_files():
    values = expression().T.astype(np.float32)
    with tempfile.TemporaryDirectory() as folder:
        for name, layout in {"dense": np.ascontiguousarray, "sparse": sparse.csr_matrix}.items():
            path = Path(folder, "x.h5ad")
            anndata.AnnData(layout(values), values[[]], values.T[[]]).write_h5ad(path)
            theirs = partial(lambda path: anndata.read_h5ad(path).to_df(), path)
            yield beside(f"AnnData, {name}", partial(matrix_of, path), "anndata", theirs)


def statistics_files():
    table, labels = clinical(), {"variable_value_labels": {"code0": {0: "Alive", 1: "Dead"}}}
    programs = {
        "SPSS": (partial(pyreadstat.write_sav, **labels), pyreadstat.read_sav),
        "Stata": (partial(pyreadstat.write_dta, **labels), pyreadstat.read_dta),
        "SAS transport": (pyreadstat.write_xport, pyreadstat.read_xport),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, (write, read) in programs.items():
            write(table, path := Path(folder, name))
            yield beside(name, partial(table_of, path), "pyreadstat", partial(read, path))


def quantifier_folders():
    """20 samples of 190,000 transcripts."""
    names = [f"ENST{number:011d}.1" for number in range(190_000)]
    counts = np.random.default_rng(0).gamma(0.3, 300, len(names)).round(3)
    layouts = {
        "quant.sf": {"Name": names, "Length": 900, "EffectiveLength": 750.5, "TPM": counts, "NumReads": counts},
        "abundance.tsv": {"target_id": names, "length": 900, "eff_length": 750.5, "est_counts": counts, "tpm": counts},
        "x.isoforms.results": {"transcript_id": names, "gene_id": names, "length": 900, "expected_count": counts},
    }
    for name, columns in layouts.items():
        text = pd.DataFrame(columns).to_csv(sep="\t", index=False)
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"P{number}", name) for number in range(20)]
            for path in paths:
                path.parent.mkdir()
                path.write_text(text)
            yield beside(name, partial(quantifiers.read_folder, Path(folder)), "pyarrow", partial(by_pyarrow, *paths))


def text_files():
    values = expression()
    tsv = partial(pd.DataFrame.to_csv, sep="\t")
    places = pd.DataFrame({"Chr": "chr1;chr1", "Start": "1;9", "End": "5;20", "Length": 900}, values.index)
    counts = pd.concat([places, (10 * values).astype(int).add_suffix(".bam")], axis=1)
    signals = pd.concat([values.add_suffix(".AVG_Signal"), values.add_suffix(".Detection Pval")], axis=1)
    symbols = values.index.to_frame(name="IDENTIFIER")
    dataset = f"^DATASET = GDS1\n!dataset_table_begin\n{tsv(symbols.join(values))}!dataset_table_end\n"
    sample = f"!Sample_platform_id = GPL1\n!sample_table_begin\n{tsv(values[['GSM0']], header=['VALUE'])}"
    family = "".join(f"^SAMPLE = {name}\n{sample}!sample_table_end\n" for name in values)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "x")
        for name, text in {"featureCounts": tsv(counts), "Illumina": tsv(signals)}.items():
            path.write_text(text)
            yield beside(name, partial(matrix_of, path), "pyarrow", partial(by_pyarrow, path))

        def soft():
            return geo.read_series_values(read_file(path))

        path.write_text(dataset)
        yield beside("GDS", soft, "pyarrow", partial(by_pyarrow, path, skip_rows=2))
        path.write_text(family)
        # pyarrow gets the same rows as one plain table.
        Path(folder, "rows").write_text(tsv(pd.concat([values[["GSM0"]]] * PATIENTS)))
        yield beside("SOFT family", soft, "pyarrow", partial(by_pyarrow, Path(folder, "rows")))

        header, body = tsv(clinical(), index=False).split("\n", 1)
        path.write_text("\n".join([header, header, "\t".join(["CDE_ID:"] * (header.count("\t") + 1)), body]))
        yield beside("biotab", partial(table_of, path), "pyarrow", partial(by_pyarrow, path, skip_rows=2))
        values.to_parquet(path)
        yield beside("Parquet", partial(matrix_of, path), "pyarrow", partial(pa.parquet.read_table, path))


if __name__ == "__main__":
    main(__doc__, r_files, anndata_files, statistics_files, quantifier_folders, text_files)
