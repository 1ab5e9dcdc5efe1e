"""The offline page in Chromium, against `lungsig predict`."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from support import edited, lungsig, raw_table, resected, simulated, three_cohorts

from lungsig import load_model, run_study
from lungsig.handover.calculator import calculator_page
from lungsig.scoring.composed import Exponential

HOSTILE = "</script><img src=x onerror=alert(1)>"
CLINICAL = ["stage", "age", "sex", "histology"]
ANSWER = """() => Object.fromEntries([
    ...[...document.querySelectorAll("#answer data")].map((cell) => [cell.id, cell.value]),
    ...[...document.querySelectorAll("#answer div")].map((box) =>
        [box.id, [...box.querySelectorAll("li")].map((item) => item.textContent).join(" ")]),
])"""
# Playwright's own fill and click wait for frames, which is too slow for a thousand patients.
SCORE_ALL = f"""(texts) => texts.map((text) => {{
    const box = document.getElementById("paste");
    document.getElementById("clear").click();
    box.value = text;
    box.dispatchEvent(new Event("input", {{bubbles: true}}));
    document.getElementById("calculate").click();
    return ({ANSWER})();
}})"""

COUNTS = edited(simulated(genes=120), histology="adenocarcinoma")
ARRAY = simulated("array", seed=1, genes=120, assay="array")
FEW = replace(ARRAY, name="few", clinical=ARRAY.clinical[:20][["stage"]], expression=ARRAY.expression[:20])
QPCR = replace(ARRAY, name="qpcr", expression=38 - ARRAY.expression, scale="ct")
# Hardly anybody old was treated, so the old lie outside the overlap.
TREATED = resected(genes=120, chemo="confounded", interaction_hazard_ratio=0.4)
TREATED = edited(TREATED, chemo=lambda table: table["chemo"].where(table["age"] < 70, "no"))
POOLED = three_cohorts(patients=150)
WHERE = "age < 80 and not (stage == 'IIIA' or sex in ['female'] and age >= 75)"
# Each has its study, variant, training cohorts, other platforms and settings.
CASES = {
    "platforms": ("prognosis", "ridge", [COUNTS], [ARRAY, FEW, QPCR], {"where": WHERE}),
    "pooled": ("prognosis", "consensus", POOLED, [], {"panel_genes": 20, "covariates": ["substage", "age"]}),
    "classes": ("recurrence", "panel", [COUNTS], [], {}),
    **{variant: ("benefit", variant, [TREATED], [], {}) for variant in ("panel", "risk-based", "stage-rule")},
    "clinical": ("prognosis", "clinical", POOLED[:2], [], {"strata": ["sex"], "covariates": ["stage", "age"]}),
}


@cache
def studied(case):
    study, variant, train, platforms, settings = CASES[case]
    settings = {"folds": 2, "repeats": 1, "random_sets": 0} | settings
    return run_study(study, train, platforms=platforms, variants=[variant], **settings)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    return cache(lambda case: studied(case).export(tmp_path_factory.mktemp(case), CASES[case][1]))


@pytest.fixture
def opened(browser):
    """Open a file. The test fails if the page logs, throws, opens a dialog or asks for anything."""
    page, events, paths = browser.new_page(viewport={"width": 390, "height": 800}), [], []
    for name in ("console", "pageerror", "dialog", "request"):
        page.on(name, lambda event: events.append(getattr(event, "url", event)))

    def open_page(path):
        paths.append(path.as_uri())
        page.goto(paths[-1])
        return page

    yield open_page
    page.close()
    assert [event for event in events if event not in paths and not str(event).startswith("data:")] == []


def troubled(patients, model):
    """Give patients as they are, and then with each thing that can go wrong."""
    genes, rng = [gene for gene in model.genes if gene in patients], np.random.default_rng(0)
    changes = [{}, {"age": None}, {"age": 130}, {"age": 5}, {"age": 85}, {"age": "old"}, {"age": "61 years"}]
    changes += [{"stage": stage} for stage in (None, "IV", "Stage IIIA", "2b", "I")]
    changes += [{"sex": None}, {"sex": "F", "age": 76}, {"histology": "squamous"}]
    yield from (patients.assign(**change) for change in changes)
    if not genes:
        return
    values = patients[genes]
    for gene in (genes[0], genes[-1]):
        cells = (None, "high", "Undetermined", 0, -5, 1e9, values[gene] * 1.5, values[gene] + 9)
        yield from (patients.assign(**{gene: cell}) for cell in cells)
    logs = np.log2(values + 1)
    scales = [logs, 2 ** values.clip(upper=30), 38 - logs, values + 4, values - 12]
    scales += [values * factor for factor in (np.log(2), 0.85, 1.1, 0.02, 40)]
    scales += [values * np.exp(rng.normal(0, spread, values.shape)) for spread in (0.05, 0.1, 0.2, 0.5, 1, 2)]
    yield from (patients.assign(**changed.round(3)) for changed in scales)


@pytest.mark.parametrize(
    ("case", "sentences"),
    [
        (
            "platforms",
            ["don't fit", "Its platforms", "far beyond", "far from", "only for", "No absolute", "without age"],
        ),
        ("pooled", ["Expression is missing", "substage is missing", "was filled", "age must be", "of this age"]),
        ("classes", ["IV", "of this histology", "not a finite number"]),
        ("panel", ["No recommendation", "nearly all had the same treatment"]),
        ("risk-based", ["give the substage"]),
        ("stage-rule", ["No recommendation"]),
        ("clinical", ["stage is missing"]),
    ],
)
def test_the_page_answers_refuses_and_warns_as_predict_does(exported, opened, tmp_path, case, sentences):
    folder, cohorts = exported(case), [*CASES[case][2], *CASES[case][3]]
    model, tables = load_model(folder).model, []
    for cohort in cohorts:
        patients = raw_table(cohort)[:2].filter([*CLINICAL, *model.genes])
        tables.append(pd.concat([table.astype(object) for table in troubled(patients, model)]).copy())
        if len(cohorts) > 1:
            # Each change comes twice: one patient names their platform, and the other doesn't.
            tables[-1]["platform"] = np.resize([cohort.name, None], len(tables[-1]))
    table = pd.concat(tables, ignore_index=True).rename_axis("patient")
    table.to_csv(tmp_path / "patients.csv")
    lungsig("predict", "--model", folder, "--clinical", tmp_path / "patients.csv", "-o", tmp_path / "out.csv")
    expected = pd.read_csv(tmp_path / "out.csv").drop(columns=["patient", "unusual", "model_version", "simulated"])
    said = " ".join(expected[["warning", "problem"]].stack())
    assert [sentence for sentence in sentences if sentence not in said] == []

    header, *lines = table.to_csv(sep="\t").splitlines()
    shown = opened(folder / "calculator.html").evaluate(SCORE_ALL, [f"{header}\n{line}" for line in lines])
    for line, answer, row in zip(lines, shown, expected.to_dict("records"), strict=True):
        row = {name: value for name, value in row.items() if pd.notna(value)}
        found = {name: float(text) if isinstance(row.get(name), float) else text for name, text in answer.items()}
        numbers = {
            name: pytest.approx(value, rel=1e-9, abs=1e-9) for name, value in row.items() if isinstance(value, float)
        }
        assert found == row | numbers, line


def test_a_clinician_types_a_patient_and_never_sees_a_stale_result(exported, opened):
    folder = exported("classes")
    page = opened(folder / "calculator.html")
    patient, expected = (pd.read_csv(folder / f"example_{name}.csv").iloc[0] for name in ("patients", "predictions"))
    for name, value in patient.drop("patient").items():
        field = page.locator(f"[name='{name}']")
        field.select_option(value) if isinstance(value, str) else field.fill(str(value).replace(".", ","))
    page.keyboard.press("Enter")
    assert page.inner_text("#probability") == f"{expected['probability']:.0%}"
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.fill("[name=age]", "70")
    assert page.is_hidden("#result")


def test_pasted_text_is_read_in_any_layout_or_refused(exported, opened):
    folder = exported("classes")
    page = opened(folder / "calculator.html")
    patient = pd.read_csv(folder / "example_patients.csv").iloc[0].rename({"sex": "Gender"}).rename(str.lower)
    down = [
        "\r\n".join(f"{name}{separator}{value}" for name, value in patient.items())
        for separator in ("\t", ",", ";", ": ", " = ", " ")
    ]
    across = patient.to_frame().T
    quoted = across.to_csv(quoting=1)
    first, *others = page.evaluate(SCORE_ALL, [*down, quoted, f"Ward 3\n\n{across.to_csv(sep=';')}"])
    assert "probability" in first and all(other == first for other in others)

    gene = patient.index[-1]
    unclear = [f"{down[0]}\n{gene}\t1", down[0].replace(f"{gene}\t{patient[gene]}", f"{gene}\t1,234")]
    for answer in page.evaluate(SCORE_ALL, unclear):
        assert gene.upper() in answer["problem"]
    (answer,) = page.evaluate(SCORE_ALL, [down[0].replace(f"stage\t{patient['stage']}", "stage\tI-II")])
    assert "stage was not understood" in answer["problem"]
    for several in (pd.concat([across, across]).to_csv(), pd.concat([patient, patient], axis=1).to_csv()):
        page.fill("#paste", down[0])
        page.fill("#paste", several)
        assert "one patient at a time" in page.inner_text("#pasted") and page.input_value("[name=age]") == ""


def test_a_genes_other_name_is_taken_and_a_users_text_stays_text(opened, tmp_path):
    result = studied("classes")
    model = result.model("panel")
    model = replace(model, population=replace(model.population, levels={"histology": (HOSTILE,)}))
    html = calculator_page(replace(result.record, notes=(HOSTILE,)), "panel", model, "1", {"OLD1": model.genes[0]})
    (tmp_path / "page.html").write_text(html, "utf-8")
    page = opened(tmp_path / "page.html")
    page.fill("#paste", "Old1\t7")
    assert page.input_value(f"[name='{model.genes[0]}']") == "7"
    assert HOSTILE in page.inner_text("footer") and not page.locator("img").count()


def test_a_model_that_the_page_cannot_score_gets_none():
    result = studied("classes")
    model = result.model("panel")
    other_scale = replace(model, platforms=(replace(model.platforms[0], scale="another"),))
    nonlinear = replace(model, predictor=Exponential(model.predictor))
    assert [calculator_page(result.record, "panel", each, "1", {}) for each in (other_scale, nonlinear)] == [None, None]
