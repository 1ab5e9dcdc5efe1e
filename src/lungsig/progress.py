"""The progress bars. Flows advance them; they show only while a command has them on its terminal."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

# Colours are settled now, before a command sends standard error to its log.
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)
bars = Progress(
    SpinnerColumn(),
    TextColumn("{task.description}", markup=False),
    BarColumn(),
    MofNCompleteColumn(),
    TimeElapsedColumn(),
    console=err,
    redirect_stdout=False,
    redirect_stderr=False,
)
