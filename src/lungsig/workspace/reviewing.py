"""Plan an evaluation in a workspace: its settings, its cohorts, and the scores that its names stand for."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from pydantic import BaseModel

from lungsig.cohort.cohort import Cohort
from lungsig.cohort.origins import source_key
from lungsig.engine.fixed_scores import FixedScore
from lungsig.engine.lineup import sources_of
from lungsig.engine.review_enrolment import Review, ReviewSettings
from lungsig.engine.review_sources import Finder, Trained
from lungsig.engine.review_text import EVALUATION
from lungsig.errors import InputError
from lungsig.papers.kinds import KINDS
from lungsig.registry.results import read_recipe, record_of_model
from lungsig.registry.store import Store
from lungsig.tasks.horizon import HorizonTask
from lungsig.tasks.settings import checked_name, parse_settings
from lungsig.workspace.cohorts import ensure_data, open_cohorts, present_cohorts
from lungsig.workspace.models import open_model
from lungsig.workspace.params import read_params
from lungsig.workspace.paths import Workspace
from lungsig.workspace.reference import gene_set_folders
from lungsig.workspace.versions import verified_hash


class Request(BaseModel, frozen=True):
    """What was asked for, as plain values that Prefect can store. `settings` are only those that were given."""

    name: str
    whats: list[str]
    settings: dict[str, Any]
    cutoffs: dict[str, float]
    discovered_in: list[str]


class ReviewPlan(NamedTuple):
    """`cohorts` also has those of the workspace that the scores came from."""

    review: Review
    scores: list[FixedScore]
    cohorts: Mapping[str, Cohort]
    dvc_hash: str


def plan_review(workspace: Workspace, request: Request) -> ReviewPlan:
    ensure_data(workspace)
    dvc_hash, params, store = verified_hash(workspace), read_params(workspace), Store(workspace.mlruns)
    name = checked_name(request.name, "the evaluation")
    refuse_a_studys_name(workspace, store, name)
    settings = parse_settings(ReviewSettings, {"seed": params.seed} | request.settings, "the evaluation")
    cohorts = open_cohorts(workspace, settings.external)
    finder = Finder(settings, list(cohorts.values()), gene_set_folders(workspace), partial(_find_study, store))
    scores = finder.find_all(request.whats, request.cutoffs, request.discovered_in)
    wanted = {source_key(source) for score in scores for source in score.discovered_in}
    sources = [name for name in present_cohorts(workspace) if source_key(name) in wanted and name not in cohorts]
    return ReviewPlan(Review(name, settings), scores, cohorts | open_cohorts(workspace, sources), dvc_hash)


def refuse_a_studys_name(workspace: Workspace, store: Store, name: str) -> None:
    """Refuse a study's name, since an evaluation logged under it would pass for that study's latest result."""
    logged = [study for study in store.studies() if study.lower() == name.lower()]
    kinds = {run.data.tags["kind"] for study in logged for run in store.study_runs(study, limit=1)}
    if kinds - {EVALUATION} or name.lower() in map(str.lower, [*KINDS, *read_params(workspace).studies]):
        raise InputError(f"{name} is a study, whose results an evaluation never replaces. Choose another --name.")


def _find_study(store: Store, what: str) -> Trained | None:
    """Open a study's champion or, for `STUDY:VARIANT`, a variant of its latest run."""
    name, _, variant = what.partition(":")
    if name not in [*store.studies(), *KINDS]:
        return None
    opened = open_model(store, name, variant or None)
    (record, _), recipe = record_of_model(store, opened.run_id), read_recipe(store, opened.run_id)
    study = KINDS[record.kind].recorded(name, recipe.settings.model_dump())
    about = f"The champion of {name}, version {opened.version}" if not variant else f"A variant of {name}"
    about += f": {opened.variant}, trained on {record.cohort}."
    return Trained(
        what, about, opened.model, study.settings, sources_of(type(study), recipe), isinstance(study.task, HorizonTask)
    )
