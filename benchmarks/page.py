"""Write the manual's page of timings from `page.md.jinja` and the rows that the benchmarks saved in `results/`."""

import json
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs/benchmarks.md"


def row(script: str, work: str, **others: object) -> dict[str, Any]:
    """Find a script's one row of this `work` that has these other values."""
    cases = json.loads((HERE / f"results/{script}.json").read_text())
    wanted = {"work": work, **others}.items()
    found = [saved for case in cases.values() for saved in case if wanted <= saved.items()]
    if len(found) != 1:
        raise LookupError(f"{script}.json has {len(found)} rows with {dict(wanted)}. Run {script}.py with --save.")
    return found[0]


def rounded(value: float) -> str:
    """Give two significant digits, or a whole number if it has more."""
    return f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}"


def duration(seconds: float) -> str:
    return f"{rounded(1000 * seconds)} ms" if seconds < 0.1 else f"{rounded(seconds)} s"


def page() -> str:
    source = (HERE / "page.md.jinja").read_text("utf-8")
    template = Template(source, trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined)
    return template.render(row=row, rounded=rounded, duration=duration)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
