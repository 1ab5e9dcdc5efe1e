"""A study's results as plain values, which can be kept and shown again without the libraries that made them."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from lungsig.cli.terminal import out, print_table
from lungsig.errors import InputError
from lungsig.workspace.paths import Workspace
from lungsig.workspace.unchanged import database_stamps, remember, stamps_of

if TYPE_CHECKING:
    from lungsig.engine.record import StudyRecord
    from lungsig.registry.store import Store

# Each part is a table, with `columns` and `rows`, or else `text` and its `style`.
Printout = list[dict[str, Any]]
LEADERBOARDS = "leaderboards"


def text(*lines: str, style: str | None = None) -> dict[str, Any]:
    return {"text": "\n".join(lines), "style": style}


def show(printout: Printout) -> None:
    for part in printout:
        if "rows" in part:
            print_table(part["columns"], part["rows"])
        else:
            out.print(part["text"], style=part["style"])


def results_printout(record: "StudyRecord") -> Printout:
    """Give who took part, the leaderboard and the verdict."""
    from lungsig.engine.leaderboard import leaderboard_notes, leaderboard_table, participants
    from lungsig.engine.review_text import EVALUATION, review_notes, review_tables
    from lungsig.engine.wording import verdict_now

    mark = " (SIMULATED DATA)" if record.simulated else ""
    parts = [text(f"\n{record.study} on {record.cohort}{mark}", style="bold"), text(*participants(record), "")]
    if record.kind == EVALUATION:
        for title, table in review_tables(record).items():
            cells = [list(row) for row in table.itertuples(index=False)]
            parts += [text(title, style="bold"), {"columns": list(table), "rows": cells}, text()]
        parts.append(text(*review_notes(record)))
    else:
        columns, rows = leaderboard_table(record)
        parts += [{"columns": columns, "rows": rows}, text("", *leaderboard_notes(record))]
    return [*parts, text(f"\nVerdict: {verdict_now(record)}", style="bold")]


def leaderboard_of(record: "StudyRecord") -> dict[str, Any]:
    from lungsig.engine.leaderboard import leaderboard_rows

    return {"printout": results_printout(record), "rows": leaderboard_rows(record)}


def read_leaderboards(workspace: Workspace, store: "Store") -> dict[str, dict[str, Any]]:
    """Return each study's leaderboard, and remember them unless one is missing through damage."""
    from lungsig.registry.results import RESULTS, latest_records

    stamps = database_stamps(workspace)
    records = latest_records(store)
    boards = {record.study: leaderboard_of(record) for record in records}
    if all(study in boards or not store.study_runs(study, limit=1) for study in store.studies()):
        stamps |= stamps_of(
            store.artifacts / f"{record.study}/{record.run_id}/artifacts/{RESULTS}" for record in records
        )
        remember(workspace, LEADERBOARDS, boards, stamps)
    return boards


def prepare_leaderboards(workspace: Workspace) -> None:
    """Spare the next `lungsig leaderboard` the imports that this command has made already."""
    from lungsig.registry.store import Store

    # This command's own work is done, so it leaves any damage for that one to name.
    with suppress(InputError):
        if (store := Store(workspace.mlruns)).is_local:
            read_leaderboards(workspace, store)
