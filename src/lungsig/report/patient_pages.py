"""A printable page for each scored patient. Its marks are plain SVG, so that thousands of pages take seconds."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lungsig.engine.record import StudyRecord
from lungsig.engine.wording import limitations, results_of, years_text
from lungsig.report.colours import COLOURS
from lungsig.report.templating import fill
from lungsig.scoring.benefit import ARMS, Benefit, FixedRule
from lungsig.scoring.checks import check
from lungsig.scoring.classification import Classification
from lungsig.scoring.model import Model
from lungsig.scoring.outputs import Prognosis
from lungsig.scoring.risk_based import GuidelineBenefit, RiskBasedBenefit

MOST_DRIVERS = 6
SURVIVAL = re.compile(r"survival_([\d.]+)y(?:_(\w+))?")
INCIDENCE = re.compile(r"cumulative_incidence_([\d.]+)y")
NAMES = {
    "risk_group": "Risk group",
    "label": "Predicted group",
    "recommendation": "Recommendation",
    "benefit_months": "Months gained within the horizon",
    "benefit_points_5y": "Percentage points gained at year 5",
    "number_needed_to_treat": "Number needed to treat",
    "hazard_ratio": "Chemotherapy's hazard ratio",
    "months": "Mean months",
}
FORMATS = {
    "probability": ".0%",
    "months": ".1f",
    "benefit_months": ".1f",
    "benefit_points_5y": ".1f",
    "number_needed_to_treat": ",.0f",
}


class PageText(NamedTuple):
    """What the pages say of a model's study. An export keeps it, having no record."""

    study: str
    variant: str
    outcome: str
    event_free: str
    horizon: float
    standing: str
    about: list[str]


def page_text(record: StudyRecord, variant: str, model: Model) -> PageText:
    caveats = [line for line in limitations(record, variant, model) if line not in _source(model)]
    return PageText(
        study=record.study,
        variant=variant,
        outcome=record.outcome,
        event_free="Alive" if record.settings.endpoint == "os" else f"Free of {record.settings.event_name}",
        horizon=record.settings.horizon,
        standing=_standing(record, variant),
        about=[decision_rule(model), *results_of(record, variant), *caveats],
    )


def patient_pages(
    record: StudyRecord, variant: str, version: str, model: Model, patients: pd.DataFrame, answers: pd.DataFrame
) -> str:
    """`answers` is what `model`, which is `variant` of `record`, gave for `patients`."""
    return pages_saying(page_text(record, variant, model), version, model, patients, answers)


def pages_saying(text: PageText, version: str, model: Model, patients: pd.DataFrame, answers: pd.DataFrame) -> str:
    checked, scored = check(model, patients), answers["problem"].isna().to_numpy()
    clinical = {name: values[scored] for name, values in checked.clinical.items()}
    features = model.feature_values(clinical, checked.scores[scored], checked.platforms[scored])
    curves = _curves(model.outputs_for(features, clinical, checked.cohorts[scored]))
    drivers = _drivers(model, features)
    explains_gain = isinstance(model.output, Benefit) and not isinstance(model.output, RiskBasedBenefit)
    typical_gain = model.output.headline(model.predictor(model.typical[None]))[0] if explains_gain else None
    event_free, horizon = text.event_free, text.horizon
    parts, pages = drivers.to_numpy(), []
    for patient, answer, row in zip(answers.index, answers.to_dict("records"), scored.cumsum() - 1, strict=True):
        page = {"patient": patient, "problem": answer["problem"]}
        if not answer["problem"]:
            inputs = [(name, _plain(values[row])) for name, values in clinical.items() if pd.notna(values[row])]
            if answer["platform"]:
                inputs.append(("platform", answer["platform"]))
            # The page shows no more than the file does.
            has_risks = any(pd.notna(answer[name]) for name in model.output.absolute)
            has_drivers = model.output.shows_figures and pd.notna(answer["drivers"])
            page |= {
                "warning": answer["warning"],
                "results": _results({name: answer[name] for name in model.output.served}, event_free, horizon),
                "inputs": inputs,
                "curves": {arm: _points(years, shares[row]) for arm, (years, shares) in curves.items() if has_risks},
                "drivers": _strongest(drivers.columns, parts[row]) if has_drivers else None,
            }
            if has_drivers and has_risks and explains_gain:
                # Alone, the drivers can seem to oppose the result, which also depends on where they start from.
                gain, shown = answer["benefit_months"], sum(part for _, part, _ in page["drivers"])
                page["tally"] = {"typical": typical_gain, "rest": gain - typical_gain - shown, "total": gain}
        pages.append(page)
    last_year = max((years[-1] for years, _ in curves.values()), default=1)
    return fill(
        "patients",
        pages=pages,
        model=model,
        colours=COLOURS,
        last_year=last_year,
        ticks=range(0, int(last_year) + 1, 1 + int(last_year) // 11),
        driven="the gain" if explains_gain else "the risk",
        version=version,
        source=_source(model),
        **text._asdict(),
    )


def _source(model: Model) -> str:
    return model.output.source if isinstance(model.output, RiskBasedBenefit) else ""


def _standing(record: StudyRecord, variant: str) -> str:
    """Warn of a model that the gate didn't choose."""
    if variant == record.verdict.champion:
        return "" if variant == record.serving else "This model is not the champion."
    failures = [check.meaning for check in record.verdict.checks.get(variant, ()) if check.blocks]
    verdict = f"It failed the checks for a champion: {'; '.join(failures)}." if failures else "It was not checked."
    opening = (
        "This model was made champion by hand." if variant == record.serving else "This model is not the champion."
    )
    return f"{opening} {verdict}"


def decision_rule(model: Model) -> str:
    output = model.output
    if isinstance(output, Prognosis):
        return f"The cut-off is a risk score of {output.cutoff:.2f}, the training patients' median: above it is high."
    if isinstance(output, Classification):
        return f"The cut-off is a probability of {output.threshold:.0%}: from there up is {output.labels[1]}."
    if isinstance(output, FixedRule | GuidelineBenefit) or not isinstance(output, Benefit):
        return "The recommendation is a fixed rule, and no prediction for this patient."
    return f"The cut-off is a gain of {output.min_benefit:.1f} months, which stands for chemotherapy's cost."


def _curves(columns: dict[str, np.ndarray]) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Give each arm, or the one curve, its years and its shares of shape (patients, years)."""
    arms: dict[str, dict[float, np.ndarray]] = defaultdict(dict)
    for name, shares in columns.items():
        if found := SURVIVAL.fullmatch(name):
            arms[found[2] or ""][float(found[1])] = shares
    return {arm: (np.array(list(curve)), np.column_stack(list(curve.values()))) for arm, curve in arms.items()}


def _points(years: np.ndarray, shares: np.ndarray) -> list[tuple[float, float]]:
    known = np.isfinite(shares)
    return [(0, 1), *zip(years[known].tolist(), shares[known].tolist(), strict=True)]


def _drivers(model: Model, features: np.ndarray) -> pd.DataFrame:
    """Give each gene's and each clinical field's part in each patient's result."""
    if not features.size:
        return pd.DataFrame(index=range(len(features)))
    field_of = {term: field.name for field in model.fields for term in field.terms}
    parts = model.output.attributions(model.predictor, features, model.typical)
    return pd.DataFrame(parts.T).groupby(np.array([field_of.get(name, name) for name in model.features])).sum().T


def _strongest(names: pd.Index, parts: np.ndarray) -> list[tuple[str, float, float]]:
    """Return the largest parts, each with its size as a share of the very largest."""
    order = np.argsort(-np.abs(parts), kind="stable")[:MOST_DRIVERS]
    return [(names[i], parts[i], abs(parts[i] / parts[order[0]])) for i in order if parts[i]]


def _results(answer: dict[str, Any], event_free: str, horizon: float) -> dict[str, list[tuple[str, str]]]:
    """Give the rows of each table: the result, and then what is predicted under each arm."""
    tables = defaultdict(list)
    for name, value in answer.items():
        stem, _, suffix = name.rpartition("_")
        if pd.isna(value) or suffix in ("low", "high"):
            continue
        title, name = (f"With {suffix}", stem) if suffix in ARMS else ("Result", name)
        label, text = _result(name, value, event_free)
        label = label.replace("the horizon", years_text(horizon))
        if pd.notna(answer.get(f"{name}_low")):
            low, high = (_result(name, answer[f"{name}_{end}"], event_free)[1] for end in ("low", "high"))
            label, text = f"{label} (95% limits)", f"{text} ({low} to {high})"
        if name == "number_needed_to_treat":
            fewest, most = (100 / answer[f"benefit_points_5y_{end}"] for end in ("high", "low"))
            text += f" ({fewest:,.0f} to {most:,.0f})" if most > 0 else f" ({fewest:,.0f} to no benefit)"
        tables[title].append((label, text))
    return tables


def _result(name: str, value: Any, event_free: str) -> tuple[str, str]:
    if found := SURVIVAL.fullmatch(name):
        return f"{event_free} at year {found[1]}", f"{value:.0%}"
    if found := INCIDENCE.fullmatch(name):
        return f"Cumulative incidence by year {found[1]}", f"{value:.0%}"
    if isinstance(value, float):
        value = format(value, FORMATS.get(name, ".2f"))
    return NAMES.get(name, name.replace("_", " ").capitalize()), value


def _plain(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
