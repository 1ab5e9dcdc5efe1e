import gzip

import numpy as np
import pandas as pd
import pytest
from mirror import GEO, LAYOUT, directors_challenge, mirror, random_logs, simulated_samples  # noqa: F401
from source_files import series_matrix

from lungsig.errors import InputError
from lungsig.intake.readers import sources
from lungsig.intake.readers.download import Downloader
from lungsig.intake.recipes import Processing, describe_series, fetch_cohort
from lungsig.scoring.spellings import LEVELS


@pytest.fixture
def server(mirror):  # noqa: F811
    return mirror


def fetched(name, cache):
    cohort = fetch_cohort(name, Downloader(cache))
    for field in set(LEVELS) & set(cohort.clinical):
        assert set(cohort.clinical[field].dropna()) <= set(LEVELS[field])
    assert cohort.expression.index.equals(cohort.clinical.index)
    assert cohort.expression.columns[0] == "GENE0"
    return cohort


def test_directors_challenge(server, tmp_path):
    server.add_series("GSE68465", "GPL96", directors_challenge(), "linear")
    clinical = fetched("gse68465", tmp_path).clinical
    assert clinical["site"].value_counts().to_dict() == {"MI": 178, "MSKCC": 104, "DFCI": 82, "HLM": 79}
    assert clinical["chemo"][:3].fillna("").tolist() == ["yes", "no", ""]
    assert (clinical["rfs_days"][:2] / 30.4375).tolist() == [3, 6]


@pytest.fixture
def scanned(server):
    """The raw arrays carry these values, and the series matrix carries others."""
    samples = directors_challenge()
    logs = random_logs(len(samples))[::-1]
    server.add_series("GSE68465", "GPL96", samples, "linear")
    server.add_raw_arrays("GSE68465", samples, logs)
    return logs[:443]


@pytest.mark.parametrize(
    ("processing", "name", "scale", "feature"),
    [
        (Processing(raw=True), "gse68465-rma", "log2", "GENE30"),
        (Processing(raw=True, probe_sets=True), "gse68465-rma-probes", "log2", "30_at"),
        (Processing(probe_sets=True), "gse68465-probes", "linear", "30_at"),
    ],
)
def test_raw_arrays_and_probe_sets(server, scanned, tmp_path, processing, name, scale, feature):
    cohort = fetch_cohort("gse68465", Downloader(tmp_path), processing=processing)
    assert (cohort.name, cohort.scale, cohort.expression.shape) == (name, scale, (443, 60))
    assert (np.corrcoef(cohort.expression[feature], scanned["GENE30"])[0, 1] > 0.9) == processing.raw
    assert (cohort.rma_reference is not None) == processing.raw
    assert any("/platforms/" in path for path in server.requests) != processing.probe_sets
    assert not [note for note in cohort.notes if "--annotation" in note]


@pytest.mark.parametrize("path", [LAYOUT, f"{GEO}/series/GSE68nnn/GSE68465/suppl/GSE68465_RAW.tar"])
def test_an_archive_that_is_cut_or_is_a_web_page_is_asked_for_again(server, scanned, tmp_path, path):
    server.failures[path] += ["cut", "captcha"]
    assert len(fetch_cohort("gse68465", Downloader(tmp_path), processing=Processing(raw=True)).expression) == 443
    assert server.requests.count(path) == 3


def test_trial_marks_the_patients_that_it_shares(server, tmp_path):
    keys = {
        "Post Surgical Treatment": ["ACT", "OBS"],
        "Stage": ["I", "II"] * 45 + ["1B"] * 43,
        "Histology type": ["ADC", "SQCC", "LCUC"],
        "OS time": [2],
        "OS status": ["Dead"] * 60 + ["Alive"] * 73,
    }
    server.add_series("GSE14814", "GPL96", simulated_samples(133, age=[60], Sex=["Male"], **keys))
    cohort = fetched("gse14814", tmp_path)
    assert (cohort.randomised, cohort.clinical["os_days"].iloc[0]) == (True, 730.5)
    assert (cohort.clinical["also_in_gse68465"] == "yes").sum() == 43


def test_series_with_a_full_platform_table(server, tmp_path):
    keys = {"gender": "MF", "age_at_diagnosis": [60], "smoking_status": ["Ever", "other"], "Stage": ["1", "3A"]}
    samples = simulated_samples(442, vital_status=["Dead", "Alive", "NA"], survival_time_in_days=[9, 9, "NA"], **keys)
    server.add_series("GSE72094", "GPL15048", samples, full=True)
    assert set(fetched("gse72094", tmp_path).clinical["histology"]) == {"adenocarcinoma"}


def test_illumina_series(server, tmp_path):
    keys = {"survival status": "DA", "overall survival months": [0, 12], "final.pat.stage": ["IA", "unknown"]}
    keys |= {"age at surgery": [60], "gender": "MF", "had_adjuvant_chemo": ["TRUE", "FALSE"], "histology": ["Squamous"]}
    server.add_series("GSE42127", "GPL6884", simulated_samples(176, **keys))
    first = fetched("gse42127", tmp_path).clinical.iloc[:2]
    assert first[["os_days", "os_event", "chemo"]].to_numpy().tolist() == [[0, 1, "yes"], [365.25, 0, "no"]]


@pytest.mark.parametrize(("name", "patients"), [("tcga-luad", 516), ("tcga-lusc", 501)])
def test_tcga(server, tmp_path, name, patients):
    server.add_tcga(name.upper(), patients)
    cohort = fetched(name, tmp_path)
    clinical = cohort.clinical
    assert len(clinical) == patients
    assert cohort.scale == "counts" and (cohort.expression % 1 == 0).all(axis=None)
    assert cohort.expression.stack().median() == pytest.approx(403, rel=0.1)
    assert clinical.loc["TCGA-05-0003", ["os_days", "os_event", "rfs_days", "site"]].tolist() == [30, 1, 15, "tss-05"]


@pytest.mark.parametrize(
    ("series", "platform", "scale", "first_days"),
    [
        ("GSE11969", "GPL7015", "log10-ratio", 1326),
        ("GSE31210", "GPL570", "linear", None),
        ("GSE50081", "GPL570", "log2", None),
        ("GSE37745", "GPL570", "log2", None),
    ],
)
def test_recipes_fit_the_real_characteristics(server, tmp_path, real_data, series, platform, scale, first_days):
    table = pd.read_csv(real_data / f"formats/geo/sample-tables/{series}.csv", index_col="geo_accession").fillna("")
    samples = {name: list(row) for name, row in table.filter(like="characteristics_ch1").iterrows()}
    server.add_series(series, platform, samples, scale, full=series == "GSE11969")
    days = fetched(series.lower(), tmp_path).clinical["os_days"]
    assert 3_000 < days.max() < 6_000
    assert first_days in (None, days.iloc[0])


@pytest.mark.parametrize(
    ("change", "scale", "message"),
    [
        (lambda samples: dict(list(samples.items())[1:]), "linear", "442 patients, where 443"),
        (lambda samples: {name: cells[:-1] or cells for name, cells in samples.items()}, "linear", "histologic_grade"),
        (lambda samples: samples, "log2", "look log2, where linear"),
    ],
)
def test_source_that_changed_fails_loudly(server, tmp_path, change, scale, message):
    server.add_series("GSE68465", "GPL96", change(directors_challenge()), scale)
    with pytest.raises(InputError, match=f"no longer fits its recipe.*{message}"):
        fetched("gse68465", tmp_path)


def test_command_for_a_changed_source_keeps_the_recipes_options(server, tmp_path):
    server.add_series("GSE14814", "GPL96", simulated_samples(3, age=[60]))
    with pytest.raises(InputError, match=r"lungsig add gse14814 .* --column 'os_years=OS time' .* --randomised"):
        fetched("gse14814", tmp_path)


def test_plain_table_needs_a_whole_last_row_but_no_final_newline(server, tmp_path):
    address = sources.HGNC.removeprefix("https:/")
    server.files[address] = b"hgnc_id\tsymbol\n1"
    with pytest.raises(InputError, match="incomplete"):
        sources.gene_table(Downloader(tmp_path))
    server.files[address] += b"\tTP53"
    assert sources.gene_table(Downloader(tmp_path)).read_bytes() == server.files[address]


def test_other_series_shows_its_fields_for_each_platform(server, tmp_path):
    folder = f"{GEO}/series/GSE4nnn/GSE4922/matrix/"
    names = [f"GSE4922-{platform}_series_matrix.txt.gz" for platform in ("GPL96", "GPL97")]
    server.files[folder] = "".join(f'<a href="{link}">{link}</a>' for link in ["/geo/series/", *names]).encode()
    for name in names:
        series = series_matrix(simulated_samples(2, fu=[3, 4]), {"1_at": [1, 2]}, name[8:13])
        server.files[folder + name] = gzip.compress(series)
    shown = "\n".join(describe_series("GSE4922", Downloader(tmp_path)))
    assert shown.count("  fu: 3, 4") == shown.count("lungsig add gse4922 --clinical") == 2
    assert "GPL97 came without gene symbols" in shown
