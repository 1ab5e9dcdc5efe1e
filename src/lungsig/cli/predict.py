"""`lungsig predict`."""

from pathlib import Path
from typing import Annotated

import typer

from lungsig.cli import options
from lungsig.cli.terminal import out, working, workspace_of
from lungsig.errors import InputError
from lungsig.workspace.reference import GENES, reference_table


def predict(
    context: typer.Context,
    study: options.Study,
    clinical: options.Clinical,
    output: Annotated[Path, typer.Option("-o", "--output", help="The CSV file to write.")],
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
    workspace, columns, codes = workspace_of(context), options.column_names(column), options.recoding(recode)
    pages = output.parent / f"{output.name.removesuffix('.csv')}.html"
    outputs = [output, pages] if report else [output]
    for written in outputs:
        if written.resolve() in [path.resolve() for path in (*clinical, expression, annotation) if path]:
            raise InputError(f"{written} is one of the input files. Write the predictions to another.")
    with working(workspace):
        from lungsig.preprocess.new_patients import read_patients
        from lungsig.spreadsheet import write_csv
        from lungsig.workspace.cohort_files import read_rma_reference
        from lungsig.workspace.prediction import describe_model, open_model, score_table

        model, version = open_model(workspace, study, variant, platform)
        patients = read_patients(
            clinical,
            expression,
            annotation,
            columns,
            genes=model.genes,
            recode=codes,
            log10=log10,
            rma_reference=read_rma_reference(workspace.data / platform) if platform else None,
            gene_index=reference_table(workspace, GENES),
        )
        answers = score_table(model, version, patients, platform)
        write_csv(answers, output)
        about = describe_model(workspace, study, variant) | {"version": version}
        if report:
            from lungsig.report.patient_pages import patient_pages

            pages.write_text(patient_pages(model, patients.assign(platform=platform), answers, about), "utf-8")
    problems = answers["problem"].dropna()
    mark = ", from SIMULATED DATA" if model.simulated else ""
    scored = f"{len(answers) - len(problems):,} of {len(answers):,} patients"
    out.print(f"Scored {scored} with {about['variant']} (model version {version}{mark}).")
    if expression and not model.genes:
        out.print("That model takes no genes, so the expression played no part. --variant names another model.")
    if unusual := answers["unusual"].eq(True).sum():
        out.print(f"Unlike the training patients, {unusual:,}: see the column `unusual`.")
    for problem, count in problems.value_counts().head(3).items():
        out.print(f"Not scored, {count:,}: {problem}")
    out.print(f"Wrote {' and '.join(map(str, outputs))}.")
    if len(problems) == len(answers):
        raise InputError(f"No patient could be scored. {problems.iloc[0]}")
