"""`lungsig predict`."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from lungsig.cli import options
from lungsig.cli.model_choice import Folder, OptionalStudy, check_one_model
from lungsig.cli.terminal import out, working, workspace_of
from lungsig.errors import InputError
from lungsig.workspace.outputs import check_not_inputs, check_outputs, hide_from_git
from lungsig.workspace.paths import Workspace
from lungsig.workspace.reference import GENES, reference_table

if TYPE_CHECKING:
    import pandas as pd

    from lungsig.intake.readers.files import Source
    from lungsig.scoring.model import Model

# `read_patients`, with the user's files and options filled in.
Read = Callable[..., "pd.DataFrame"]


class Scored(NamedTuple):
    name: str
    version: str
    model: "Model"
    patients: "pd.DataFrame"
    answers: "pd.DataFrame"
    pages: str = ""


def predict(
    context: typer.Context,
    clinical: options.Clinical,
    output: Annotated[Path, typer.Option("-o", "--output", help="The CSV file to write.")],
    study: OptionalStudy = None,
    folder: Folder = None,
    expression: options.Expression = None,
    annotation: options.Annotation = None,
    column: options.Columns = None,
    recode: options.Recode = None,
    log10: options.Log10 = False,
    variant: Annotated[str | None, typer.Option(help="A variant of the latest run, not the champion.")] = None,
    platform: Annotated[
        str | None, typer.Option(metavar="COHORT", help="The cohort that was measured as these patients were.")
    ] = None,
    report: Annotated[
        bool, typer.Option("--report", help="Write a printable page per patient too, as HTML beside the CSV file.")
    ] = False,
) -> None:
    """Score patients, each by themselves. No outcomes are needed."""
    check_one_model(study, folder)
    if folder and variant:
        raise InputError("A folder holds one model, so --variant has none to choose. Give it to `lungsig export`.")
    workspace = _surrounding_workspace(context) if folder else workspace_of(context)
    columns, codes = options.column_names(column), options.recoding(recode)
    pages = output.parent / f"{output.name.removesuffix('.csv')}.html"
    outputs, inputs = [output, pages] if report else [output], list(filter(None, [*clinical, expression, annotation]))
    if workspace:
        check_outputs(workspace, outputs, inputs)
    if folder:
        check_not_inputs(outputs, inputs)
        if output.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"Predictions name patients, and {folder} may be passed on. Write them outside it.")
    # The expression is unpacked on another core while pandas is imported.
    unpacked = _read_ahead(expression)
    from lungsig.intake.new_patients import read_patients
    from lungsig.spreadsheet import write_csv

    notes: list[str] = []
    read = partial(read_patients, clinical, unpacked(), annotation, columns, recode=codes, log10=log10, notes=notes)
    if folder:
        scored = _with_folder(folder, platform, report, read)
    else:
        scored = _with_study(workspace_of(context), str(study), variant, platform, report, read)
    if workspace:
        hide_from_git(workspace, outputs)
    write_csv(scored.answers, output)
    if report:
        pages.write_text(scored.pages, "utf-8")
    # The files may have been read twice.
    for note in dict.fromkeys(notes):
        out.print(note)
    _summarise(scored, bool(expression), outputs)


def _read_ahead(expression: Path | None) -> Callable[[], "Source | None"]:
    """Start to read a single file, and give the function that waits for it."""
    from concurrent.futures import ThreadPoolExecutor

    from lungsig.intake.readers.files import is_collection, read_file

    if expression is None or is_collection(expression):
        return lambda: expression
    pool = ThreadPoolExecutor(1)
    reading = pool.submit(read_file, expression)
    pool.shutdown(wait=False)
    return reading.result


def _surrounding_workspace(context: typer.Context) -> Workspace | None:
    """A folder's model needs none, but predictions that are written into one must stay out of its git."""
    workspace = Workspace((context.obj or Path()).resolve())
    return workspace if workspace.params.is_file() else None


def _with_folder(path: Path, platform: str | None, report: bool, read: Read) -> Scored:
    from lungsig.engine.model_folder import PAGE_TEXT, open_folder
    from lungsig.engine.prediction import score_table
    from lungsig.workspace.folder_prediction import read_for_folder

    folder = open_folder(path)
    if report and not (folder.frozen / PAGE_TEXT).is_file():
        raise InputError(f"--report needs the study's results, which {path} lacks. Use a folder from `lungsig export`.")
    model, version, patients = folder.model, folder.version, read_for_folder(folder, platform, read)
    scored = Scored(folder.name, version, model, patients, score_table(model, version, patients))
    if not report:
        return scored
    from lungsig.report.patient_pages import PageText, pages_saying

    text = PageText(**json.loads((folder.frozen / PAGE_TEXT).read_bytes()))
    return scored._replace(pages=pages_saying(text, version, model, patients, scored.answers))


def _with_study(
    workspace: Workspace, study: str, variant: str | None, platform: str | None, report: bool, read: Read
) -> Scored:
    with working(workspace):
        from lungsig.engine.prediction import score_table
        from lungsig.workspace.cohort_files import read_rma_reference
        from lungsig.workspace.models import open_workspace_model
        from lungsig.workspace.prediction import check_platform, read_for

        model, version, run_id, variant = open_workspace_model(workspace, study, variant)
        check_platform(workspace, model, platform)
        read = partial(
            read,
            rma_reference=read_rma_reference(workspace.data / platform) if platform else None,
            gene_index=reference_table(workspace, GENES),
            clinical_columns=model.clinical_columns,
        )
        model, patients = read_for(workspace, model, platform, read)
        scored = Scored(variant, version, model, patients, score_table(model, version, patients))
        if not report:
            return scored
        from lungsig.registry.results import record_of_model
        from lungsig.registry.store import Store
        from lungsig.report.patient_pages import patient_pages

        record, _ = record_of_model(Store(workspace.mlruns), run_id)
        return scored._replace(pages=patient_pages(record, variant, version, model, patients, scored.answers))


def _summarise(scored: Scored, had_expression: bool, outputs: list[Path]) -> None:
    from lungsig.engine.prediction import reasons_not_scored

    model, answers = scored.model, scored.answers
    reasons = reasons_not_scored(model, answers)
    answered = answers[reasons.isna().to_numpy()]
    mark = ", from SIMULATED DATA" if model.simulated else ""
    count = f"{len(answered):,} of {len(answers):,} patients"
    out.print(f"Scored {count} with {scored.name} (model version {scored.version}{mark}).")
    if had_expression and not model.genes:
        out.print("That model takes no genes, so the expression played no part. --variant names another model.")
    if model.cohort_outputs and "platform" not in scored.patients:
        out.print(
            f"{' and '.join(model.cohort_outputs)} each have a baseline risk of their own, which --platform chooses. "
            "Without it, a patient whose assay doesn't tell gets their average."
        )
    if unusual := answered["unusual"].eq(True).sum():
        out.print(f"Unlike the training patients, or with a value filled in, {unusual:,}: see the column `warning`.")
    _print_commonest("Warned", answered["warning"])
    _print_commonest("Not scored", reasons)
    out.print(f"Wrote {' and '.join(map(str, outputs))}.")
    if answered.empty:
        raise InputError(f"No patient could be scored. {reasons.iloc[0]}")


def _print_commonest(heading: str, reasons: "pd.Series") -> None:
    for reason, count in reasons.value_counts().head(3).items():
        out.print(f"{heading}, {count:,}: {reason}")
