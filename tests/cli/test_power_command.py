import shutil

import pytest
from support import edited, ignores_the_report, lungsig, resected, simulated

from lungsig.workspace.cohorts import store
from lungsig.workspace.paths import Workspace

COHORT = simulated("pilot", patients=120, hazard_ratio=1)


@pytest.fixture(scope="module")
def with_pilot(tmp_path_factory):
    root = tmp_path_factory.mktemp("power") / "workspace"
    assert lungsig("init", root).status == 0
    store(Workspace.open(root), [COHORT, edited(resected("trial"), chemo=["yes", "no"] * 150)])
    return root


def test_it_needs_no_workspace_and_says_what_it_assumed(tmp_path):
    arguments = ["-C", tmp_path, "power", "--r2", 0.051, "--parameters", 30, "--event-share", 0.13455]
    rows = lungsig(*arguments, "--json").json
    assert [row["goal"] for row in rows] == [*["develop"] * 3, "confirm hazard ratio", "confirm gain"]
    assert (rows[0]["patients"], rows[0]["events"]) == (5_143, 692)  # pmsampsize's documented example
    assert rows[0]["assumptions"] == {"event_share": 0.13455, "parameters": 30, "r2": 0.051}
    text = lungsig(*arguments).out
    assert "takes 5,143 patients with 692 events" in text
    assert "Given: --event-share 0.13455 --parameters 30 --r2 0.051\nBy default: --follow-up 3" in text


def test_a_cohort_gives_the_defaults_and_options_override_them(with_pilot):
    rows = lungsig("-C", with_pilot, "power", "pilot", "--where", "age > 60", "--parameters", 20, "--json").json
    older = COHORT.clinical.query("age > 60")
    assert rows[0]["assumptions"]["parameters"] == 20 and rows[0]["simulated"]
    assert rows[2]["assumptions"] == pytest.approx(
        {"event_share": older["os_event"].mean(), "follow_up": older["os_days"].mean() / 365.25, "horizon": 5}, abs=1e-3
    )
    assert "SIMULATED DATA" in lungsig("-C", with_pilot, "power", "pilot").out


def test_stage_is_sized_as_a_binary_outcome(with_pilot):
    rows = lungsig("-C", with_pilot, "power", "stage", "--train", "pilot", "--json").json
    late = round(COHORT.clinical["stage"].isin(["III", "IV"]).mean(), 3)
    assert rows == [{**row, "goal": "develop"} for row in rows]
    assert rows[2]["patients"] == pytest.approx(1537 * late * (1 - late), abs=1.5)


@ignores_the_report
def test_it_gives_the_size_that_an_inconclusive_verdict_quotes(with_pilot, prefect_server, tmp_path):
    with_pilot = shutil.copytree(with_pilot, tmp_path / "copy")
    settings = "{train: pilot, variants: cox-seeds-clinical, repeats: 1, candidates: 20, max_genes: 4, random_sets: 0}"
    (with_pilot / "params.yaml").write_text(f"studies:\n  prognosis: {settings}\n")
    verdict = lungsig("-C", with_pilot, "run").out
    *_, row = lungsig("-C", with_pilot, "power", "prognosis", "--json").json
    assert row["goal"] == "settle verdict"
    assert f"about {row['events']:,} events would settle it: {row['patients']:,} such patients" in verdict
    *_, surer = lungsig("-C", with_pilot, "power", "prognosis", "--power", 0.999, "--json").json
    assert surer["events"] > row["events"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--power", 80], "--power must be from 0.5 to 0.999"),
        (["--event-share", "nan"], "--event-share must be"),
        (["--follow-up", 900], "--follow-up must be"),
        (["--hazard-ratio", 1], "no effect"),
        (["--clinical-c", 0.9, "--gain", 0.1], "sum to at most"),
        (["--r2", 0.5, "--event-share", 0.05], "Nagelkerke"),
        (["--binary", "--hazard-ratio", 2], "no hazard ratio"),
        (["pilot", "--binary"], "time to an event"),
        (["benefit", "--train", "trial"], "compares treatments"),
        (["pilt"], "no study or cohort 'pilt'"),
    ],
)
def test_bad_input_is_explained(with_pilot, arguments, words):
    outcome = lungsig("-C", with_pilot, "power", *arguments)
    assert outcome.status == 1 and words in outcome.err
