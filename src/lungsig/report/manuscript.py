"""The section for authors: a methods paragraph and a TRIPOD+AI checklist, from what the run knows."""

import pandas as pd

from lungsig.registry.wording import metric_name, outcome_name, with_interval
from lungsig.report.logged import Logged
from lungsig.report.sheet import Sheet

TRIPOD_TOPICS = (
    "Title; Abstract; Background; Objectives; Data; Participants; Data preparation; Outcome; Predictors; Sample size; "
    "Missing data; Analytical methods; Class imbalance; Fairness; Model output; Training versus evaluation; "
    "Ethical approval; Open science; Patient and public involvement; Participants (results); Model development; "
    "Model specification; Model performance; Model updating; Interpretation; Limitations; Usability in current care"
)


def manuscript(sheet: Sheet, logged: Logged) -> None:
    sheet.section("For the manuscript")
    said = statements(logged)
    methods = " ".join(filter(None, said.values()))
    sheet.say(methods)
    sheet.files["methods.txt"] = f"{methods}\n".encode()
    if logged.champion:
        sheet.files["model_card.md"] = f"{logged.champion.description}\n".encode()
    sheet.say(
        f"This paragraph, the champion's model card, each figure as SVG and PNG and each table as CSV are in "
        f"manuscript/{logged.results['study']}, beside this report."
    )
    sheet.fold("TRIPOD+AI checklist")
    sheet.table("tripod", checklist(logged, said))


def statements(logged: Logged) -> dict[str, str]:
    """Say how the study was done, a topic at a time and in the order of a methods paragraph."""
    record, settings = logged.results, logged.results["settings"]
    used = {row["cohort"]: row["patients"] for row in record["counts"] if row["reason"] == "used"}
    left_out = [
        f"{row['patients']:,} of {row['cohort']} ({row['reason']})"
        for row in record["counts"]
        if row["reason"] != "used"
    ]
    sources = {
        role: ", ".join(f"{name} (n = {used[name]:,})" for name in settings[role]) for role in ("train", "external")
    }
    genes = len(logged.tables.get("measured_genes", ()))
    scaled = logged.signature is not None and any(
        len(platform.references) for platform in logged.models[logged.signature].platforms
    )
    return {
        "simulated": "All patients were simulated." * record["simulated"],
        "data": f"Models were developed on {sources['train']}"
        + f" and tested, unchanged, on {sources['external']}" * bool(settings["external"])
        + "."
        + f" Of those, the patients of {', '.join(settings['holdout_sites'])} were held out for testing."
        * bool(settings["holdout_sites"]),
        "participants": f"Only patients with {settings['where']} were eligible. " * bool(settings["where"])
        + (f"Left out were {', '.join(left_out)}." if left_out else "No patient was left out."),
        "outcome": f"The outcome was {outcome_name(record['kind'], settings)}.",
        "predictors": f"The clinical covariates were {', '.join(settings['covariates']) or 'none'}"
        + f", with strata by {', '.join(settings['strata'])}" * bool(settings["strata"])
        + "."
        + f" Genes were chosen from the {genes:,} measured." * bool(genes),
        "preparation": (
            "Each patient's expression was normalised to reference genes chosen in the training data. " * scaled
            + "Each gene was standardised within its cohort, without outcomes." * bool(genes)
        ),
        "notes": " ".join(record["notes"]),
        "models": _models(logged),
        "validation": _validation(logged),
        "software": f"The analysis used lungsig {logged.tags['code_version']}, with seed {settings['seed']} and data "
        f"version {logged.tags['dvc_hash']}.",
    }


def _models(logged: Logged) -> str:
    variants, verdict = logged.results["variants"], logged.results["verdict"]
    roles = {"The baseline": verdict["baseline"], "The best other model": verdict["winner"]}
    described = [
        f"{role} was {name}: {variants[name]['about'][0].lower()}{variants[name]['about'][1:]}"
        for role, name in roles.items()
        if name
    ]
    return " ".join([f"The models fitted were {', '.join(logged.fitted) or 'none'}.", *described])


def _validation(logged: Logged) -> str:
    record, settings = logged.results, logged.results["settings"]
    repeats = "once" if settings["repeats"] == 1 else f"{settings['repeats']} times"
    sentences = [
        f"{metric_name(record['metric'])}, the main measure, was estimated by {settings['folds']}-fold cross-validation"
        f"{' by site' * (settings['split_by'] == 'site')}, run {repeats}, in which every step that learns from data "
        "saw the training folds only. Its 95% intervals use Nadeau and Bengio's correction."
    ]
    if record["verdict"]["winner"]:
        sentences.append("The best model's figure was corrected by bootstrap for its having been picked as the best.")
    if any(one.protocol == "external" for one in logged.evaluations):
        sentences.append("Intervals in external patients are bootstrap percentiles.")
    sentences += [
        f"On {one.cohort}, for {one.variant}: {one.note}" for one in logged.held_out(logged.featured) if one.note
    ]
    if any("random_p" in one.metrics for one in logged.evaluations):
        sentences.append(f"Each signature was compared with {settings['random_sets']:,} random gene sets of its size.")
    return " ".join(sentences)


def checklist(logged: Logged, said: dict[str, str]) -> pd.DataFrame:
    record, evaluations = logged.results, logged.held_out(logged.featured)
    figures = [f"{one.label}: {with_interval(one.metrics[record['metric']])}" for one in evaluations]
    gaps = " ".join(note for note in record["notes"] if "missing" in note or "recorded" in note)
    known = {
        "Objectives": record["question"],
        "Data": f"{said['simulated']} {said['data']} Add the cohorts' sources and dates.",
        "Participants": f"{said['participants']} Add the setting, and the treatments given.",
        "Data preparation": f"{said['preparation']} The checks of each cohort are under Data.",
        "Outcome": said["outcome"],
        "Predictors": said["predictors"],
        "Missing data": f"Patients without the outcome or a covariate were left out. {gaps}",
        "Analytical methods": f"{said['models']} {said['validation']}",
        "Open science": f"{said['software']} Add funding, interests, protocol, registration and sharing.",
        "Participants (results)": "See Patients.",
    }
    if figures:
        known["Model performance"] = f"{metric_name(record['metric'])} of {logged.featured}: {'; '.join(figures)}."
    if any(len(one.tables.get("subgroups", ())) for one in evaluations):
        known["Fairness"] = "Subgroups are under Results. Add any other approach to fairness."
    if logged.models:
        model = next(iter(logged.models.values()))
        known["Model output"] = f"The model gives {', '.join(model.answer.served)}."
        known["Model specification"] = f"The models are in MLflow, under run {logged.run_id}."
    if record["looks"]:
        known["Training versus evaluation"] = "See Patients for each cohort. Add any differences of setting."
    topics = TRIPOD_TOPICS.split("; ")
    answers = [known.get(topic, "").strip() for topic in topics]
    return pd.DataFrame({"item": range(1, len(topics) + 1), "topic": topics, "from_this_run": answers})
