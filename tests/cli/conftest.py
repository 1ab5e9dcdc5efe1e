import pytest
from odd_cohorts import COHORTS, FORMULA, SCRIPT
from support import lungsig, studied

from lungsig.registry.champions import apply_verdict
from lungsig.registry.results import read_record
from lungsig.registry.runs import DataVersion, log_study
from lungsig.registry.store import Store
from lungsig.report.run_plots import draw_run_plots


@pytest.fixture(scope="session")
def reported(tmp_path_factory):
    """A workspace with three kinds of study, and their report."""
    root = tmp_path_factory.mktemp("reported")
    assert lungsig("init", root).status == 0
    store, data = Store(root / "mlruns"), DataVersion("hash")
    own = {"genes": [SCRIPT, FORMULA, r"$\bad{$", "肺\x01"], "discovered_in": []}
    for kind, settings in {
        "prognosis": {"external": ["other"], "variants": ["panel", "own"], "signatures": {"own": own}},
        "benefit": {"variants": ["panel"]},
        "recurrence": {"variants": ["clinical-tree"]},
    }.items():
        result = studied(kind, *COHORTS, folds=3, random_sets=20, published=kind != "recurrence", **settings)
        draw = draw_run_plots if kind == "prognosis" else lambda *_: None
        apply_verdict(store, read_record(store, log_study(store, result, data, draw)))
    genes = list(COHORTS[0].expression)
    (root / "mine.gmt").write_text("\t".join([SCRIPT, "about", *genes[:3], *genes[4:20]]))
    outcome = lungsig("-C", root, "report", "--pathways", root / "mine.gmt")
    assert outcome.status == 0, outcome
    return root
