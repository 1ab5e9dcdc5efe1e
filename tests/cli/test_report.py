import base64
import re
import shutil
from dataclasses import replace
from html import unescape

import pandas as pd
from mirror import mirror  # noqa: F401
from odd_cohorts import COHORTS, FORMULA, SCRIPT
from support import lungsig, simulated, studied, write_cohort_files

from lungsig.registry.aliases import aliased
from lungsig.registry.card import model_card
from lungsig.registry.packaging import load_frozen
from lungsig.registry.results import latest_record
from lungsig.registry.runs import DataVersion, log_study
from lungsig.registry.store import Store
from lungsig.report import chapter
from lungsig.report.studio import open_studio
from lungsig.workspace.paths import Workspace
from lungsig.workspace.reporting import draw_ahead, refresh_report


def figure_texts(html):
    return [base64.b64decode(svg).decode() for svg in re.findall(r'svg\+xml;base64,([^"]+)', html)]


def test_the_report_is_small_marked_as_simulated_and_names_no_patient(reported):
    html = (reported / "reports/report.html").read_text("utf-8")
    figures, tables = (figure_texts(html), [path.read_text("utf-8") for path in reported.glob("reports/**/*.csv")])
    assert len(html) < 10e6
    assert all("SIMULATED DATA" in figure for figure in figures)
    assert all('"simulated"' in table for table in tables)
    assert not any("secret-" in text for text in [html, *figures, *tables])


def test_every_link_leads_to_a_file_and_no_cell_is_a_formula(reported):
    links = re.findall(r'href="(manuscript/[^"]+)"', (reported / "reports/report.html").read_text("utf-8"))
    assert {link[-3:] for link in links} == {"svg", "png", "csv"}
    assert all((reported / "reports" / link).stat().st_size for link in links)
    tables = "".join(path.read_text("utf-8") for path in reported.glob("reports/**/*.csv"))
    assert f"\"'{FORMULA}" in tables and f'"{FORMULA}' not in tables and "''=" not in tables


def test_every_logged_table_without_ids_is_shown(reported):
    store = Store(reported / "mlruns")
    with store.downloaded(store.variant_run("benefit", "panel").info.run_id, "") as folder:
        logged = {path.relative_to(folder) for path in folder.rglob("*.csv") if path.name != "out_of_fold.csv"}
        logged = {path for path in logged if len(pd.read_csv(folder / path))}
    html = (reported / "reports/report.html").read_text("utf-8")
    assert len(logged) > 10 and all(f"benefit/tables/panel/{path}" in html for path in logged)


def test_the_methods_and_the_checklist_say_only_what_the_run_knows(reported):
    methods = (reported / "reports/manuscript/prognosis/methods.txt").read_text("utf-8")
    assert all(fact in methods for fact in ("simulated", "sim (n = 400)", "3-fold", "run once", "20 random"))
    checklist = pd.read_csv(reported / "reports/manuscript/prognosis/tables/tripod.csv", index_col="topic")
    assert len(checklist) == 27 and pd.isna(checklist.loc["Ethical approval", "from_this_run"])


def test_a_version_has_a_model_card_and_a_study_its_leaderboard(reported):
    store = Store(reported / "mlruns")
    card, run = aliased(store, "prognosis").description, store.latest_run("prognosis")
    assert all(part in card for part in ("SIMULATED", "research only", "# Use", "# Data", "# Results", "# Limits"))
    assert "plots.png" in [file.path for file in store.client.list_artifacts(run.info.run_id)]
    assert 0.5 < run.data.metrics["winner.c_index"] < 1


def test_a_name_in_a_model_card_stays_text(reported):
    store = Store(reported / "mlruns")
    record = latest_record(store, "prognosis")
    model, _ = load_frozen(store, record.variants["panel"].run_id)
    card = model_card(replace(record, notes=[f"{SCRIPT} ![](https://example.org/x.png)"]), "panel", model)
    assert not any(markup in card for markup in ("<script", "![", "https://"))
    assert SCRIPT in unescape(card)


def test_a_run_redraws_only_the_study_that_changed_and_spares_other_files(reported, tmp_path, monkeypatch):
    root, drawn, write = shutil.copytree(reported, tmp_path / "copy"), [], chapter.write_chapter
    monkeypatch.setattr(
        chapter, "write_chapter", lambda own, known: drawn.append(own.record.study) or write(own, known)
    )
    refresh_report(Workspace(root))
    assert drawn == []
    (mine := root / "reports/manuscript/recurrence/figures/mine.svg").write_text("mine")
    assert lungsig("-C", root, "promote", "recurrence", "--variant", "clinical-tree", "--reason", "test").status == 0
    assert drawn == ["recurrence"] and mine.exists()
    assert "<strong>clinical-tree (version" in (root / "reports/report.html").read_text("utf-8")


def test_the_folder_of_a_study_that_is_gone_keeps_only_the_users_files(reported, tmp_path):
    root = shutil.copytree(reported, tmp_path / "copy")
    (mine := root / "reports/manuscript/recurrence/figures/mine.svg").write_text("mine")
    store = Store(root / "mlruns")
    store.client.delete_run(store.latest_run("recurrence").info.run_id)
    refresh_report(Workspace(root))
    assert set(mine.parents[1].rglob("*")) == {mine, mine.parent}


def test_the_report_and_the_card_follow_a_promotion_and_a_rollback(workspace):
    def names_as_champion():
        html = (workspace / "reports/report.html").read_text("utf-8")
        card = (workspace / "reports/manuscript/prognosis/model_card.md").read_text("utf-8")
        description = Store(workspace / "mlruns").client.get_registered_model("lungsig-prognosis").description
        shown = re.search(r"the model that is served, is <strong>(\S+)", html)[1]
        assert card.startswith(f"SIMULATED DATA. {shown} on") and f"({shown} on" in description
        return shown, "so it is champion" in html

    lungsig("-C", workspace, "promote", "prognosis", "--variant", "clinical", "--reason", "No RNA")
    assert names_as_champion() == ("clinical", False)
    assert "so it is champion" not in lungsig("-C", workspace, "leaderboard").out
    lungsig("-C", workspace, "rollback", "prognosis")
    assert names_as_champion() == ("cox-seeds-clinical", True)


def test_a_reviewed_signatures_figures_are_its_own_and_say_so(empty_workspace):
    theirs = {"theirs": {"genes": ["SIM00001", "SIM00002"], "discovered_in": ["sim"]}}
    record = studied("prognosis", simulated(), signatures=theirs, variants=["theirs"], folds=2)
    log_study(Store(empty_workspace / "mlruns"), record, DataVersion(""), lambda *_: None)
    assert lungsig("-C", empty_workspace, "report").status == 0
    folder = empty_workspace / "reports/manuscript/prognosis"
    figure, metrics = (
        (folder / "figures/kaplan_meier.svg").read_text("utf-8"),
        pd.read_csv(folder / "tables/metrics.csv"),
    )
    assert "theirs, trained on sim" in figure and "contaminated, sim" in figure
    assert set(metrics["of"]) == {"theirs"} and "contaminated, sim" in metrics
    assert "not tests of the curves drawn" in (empty_workspace / "reports/report.html").read_text("utf-8")


def test_a_patients_page_says_what_the_model_is_and_how_far_to_trust_it(reported, tmp_path):
    files = write_cohort_files(replace(COHORTS[0], clinical=COHORTS[0].clinical.head(2)), tmp_path)

    def page(study, *options):
        assert (
            lungsig("-C", reported, "predict", study, *options, *files, "-o", tmp_path / "p.csv", "--report").status
            == 0
        )
        return unescape((tmp_path / "p.html").read_text("utf-8"))

    champion = page("prognosis")
    assert all(
        part in champion for part in ("Alive at year 5", "The cut-off is", "C-index by cross-validation in sim: 0.")
    )
    assert "Event-free" not in champion and "not the champion" not in champion
    challenger = page("benefit", "--variant", "panel")
    assert all(part in challenger for part in ("It failed the checks", "no randomised patients", "observational"))
    assert "<polyline" not in page("benefit", "--variant", "treat-none")


def test_a_run_ends_with_a_report_and_outlives_its_failure(workspace, monkeypatch):
    assert "The report is" in lungsig("-C", workspace, "run").out
    assert "Kaplan-Meier" in (workspace / "reports/report.html").read_text("utf-8")
    shutil.rmtree(workspace / "reports")
    monkeypatch.setattr(chapter, "write_chapter", lambda *_: 1 / 0)
    outcome = lungsig("-C", workspace, "run")
    assert outcome.status == 0 and "@champion" in outcome.out and "The report is" not in outcome.out
    assert "the report could not be made" in (workspace / ".lungsig/lungsig.log").read_text()


def test_an_edge_file_gives_a_string_network(workspace, tmp_path):
    gene = lungsig("-C", workspace, "signature", "prognosis", "--json").json[0]["gene"]
    (tmp_path / "edges.tsv").write_text(f"#node1\tnode2\tcombined_score\nFRIEND\t{gene}\t0.9\nA\tB\t0.9\n")
    assert "Co-expression network" in (workspace / "reports/report.html").read_text("utf-8")
    assert lungsig("-C", workspace, "report", "--edges", tmp_path / "edges.tsv").status == 0
    assert "STRING network" in (workspace / "reports/report.html").read_text("utf-8")
    assert list(pd.read_csv(workspace / "reports/manuscript/prognosis/tables/network.csv")["partner"]) == ["FRIEND"]


def test_genes_go_to_string_only_when_asked(workspace, mirror):  # noqa: F811
    gene = lungsig("-C", workspace, "signature", "prognosis", "--json").json[0]["gene"]
    assert lungsig("-C", workspace, "report").status == 0 and mirror.requests == []
    before = (workspace / "reports/report.html").read_bytes()
    assert lungsig("-C", workspace, "report", "--fetch-string").status == 1
    assert gene in mirror.requests[0] and (workspace / "reports/report.html").read_bytes() == before
    mirror.files[mirror.requests[0]] = f"preferredName_A\tpreferredName_B\tscore\n{gene}\tFRIEND\t0.9\n".encode()
    assert lungsig("-C", workspace, "report", "--fetch-string").status == 0
    assert "FRIEND" in (workspace / "reports/manuscript/prognosis/figures/network.svg").read_text("utf-8")


def test_there_is_no_report_without_results(empty_workspace):
    outcome = lungsig("-C", empty_workspace, "report")
    assert outcome.status == 1 and "lungsig run" in outcome.err


def test_a_chapter_that_is_drawn_ahead_is_the_same(reported, tmp_path, monkeypatch):
    workspace = Workspace(shutil.copytree(reported, tmp_path / "copy"))
    folder = workspace.reports / "manuscript/recurrence"
    expected = (folder / "figures/answer.png").read_bytes()
    shutil.rmtree(folder)
    (workspace.reports / "report.html").unlink()
    monkeypatch.setattr(chapter, "write_chapter", lambda *_: 1 / 0)
    with open_studio(None):
        draw_ahead(workspace, Store(workspace.mlruns), "recurrence")
        refresh_report(workspace)
    assert (folder / "figures/answer.png").read_bytes() == expected and (workspace.reports / "report.html").exists()
