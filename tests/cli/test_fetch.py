import io
import zipfile

import pandas as pd
import pytest
from mirror import GEO, directors_challenge, mirror  # noqa: F401
from source_files import lines, write
from support import ignores_the_report, lungsig

HGNC = lines(["hgnc_id", "symbol", "prev_symbol"], *([number, f"NEW{number}", f"GENE{number}"] for number in range(60)))
GMT = b"Signalling\tR-HSA-1\tTP53\tEGFR\n"
MATRIX = f"{GEO}/series/GSE68nnn/GSE68465/matrix/GSE68465_series_matrix.txt.gz"


@pytest.fixture
def server(mirror):  # noqa: F811
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("ReactomePathways.gmt", GMT)
    mirror.files["/reactome.org/download/current/ReactomePathways.gmt.zip"] = packed.getvalue()
    mirror.files["/storage.googleapis.com/public-download-files/hgnc/tsv/tsv/hgnc_complete_set.txt"] = HGNC
    mirror.add_series("GSE68465", "GPL96", directors_challenge(), "linear")
    return mirror


@ignores_the_report
def test_fetch_then_run_then_predict(server, empty_workspace, prefect_server, tmp_path):
    server.failures[MATRIX] += ["captcha", 403, "drop"]
    fetched = lungsig("-C", empty_workspace, "fetch", "GSE68465", "genes", "pathways")
    assert fetched.status == 0, fetched
    assert (empty_workspace / "reference/pathways.gmt").read_bytes() == GMT
    assert "already" in lungsig("-C", empty_workspace, "fetch", "gse68465").out

    study = "{train: gse68465, variants: cox-seeds, repeats: 1, candidates: 5, max_genes: 3, random_sets: 10}"
    write(empty_workspace / "params.yaml", f"studies:\n  prognosis: {study}\n")
    ran = lungsig("-C", empty_workspace, "run")
    assert ran.status == 0, ran
    genes = lungsig("-C", empty_workspace, "signature", "prognosis", "--json").json
    assert {row["gene"][:3] for row in genes} == {"NEW"}

    series, annotation = sorted((empty_workspace / ".lungsig/downloads").glob("G*"), reverse=True)
    files = ("--clinical", series, "--expression", series, "--annotation", annotation, "-o", tmp_path / "out.csv")
    scored = lungsig("-C", empty_workspace, "predict", "prognosis", "--variant", "cox-seeds", *files)
    assert scored.status == 0, scored
    assert pd.read_csv(tmp_path / "out.csv")["risk_score"].notna().tolist() == [True] * 443 + [False] * 19


def test_failed_fetch_adds_nothing(server, empty_workspace):
    server.failures[MATRIX] += ["captcha"] * 5
    outcome = lungsig("-C", empty_workspace, "fetch", "GSE68465")
    assert (outcome.status, "Can't download" in outcome.err) == (1, True)
    assert not [*empty_workspace.glob("data/*"), *empty_workspace.glob(".lungsig/downloads/*")]


def test_local_copy_and_unknown_source_ask_no_server(server, empty_workspace, tmp_path):
    assert lungsig("-C", empty_workspace, "fetch", "pathways", "--from", write(tmp_path / "p.gmt", GMT)).status == 0
    assert lungsig("-C", empty_workspace, "fetch", "pathways", "--from", write(tmp_path / "bad.gmt", "x")).status == 1
    assert (empty_workspace / "reference/pathways.gmt").read_bytes() == GMT
    assert "tcga-luad" in lungsig("-C", empty_workspace, "fetch", "genes", "tcga-brca").err
    for source, flag in ("GSE72094", "--raw"), ("tcga-luad", "--probe-sets"), ("GSE30219", "--raw"):
        refused = lungsig("-C", empty_workspace, "fetch", "genes", "GSE68465", source, flag)
        assert f"{flag} is for gse68465, gse14814" in refused.err
    assert server.requests == []
