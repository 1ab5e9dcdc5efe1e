"""The report and a patient's page as Chromium lays them out: on a phone, on a desktop and on paper."""

import re
from dataclasses import replace

import pandas as pd
import pytest
from odd_cohorts import COHORTS, SCRIPT
from support import lungsig, write_cohort_files

PHONE, DESKTOP = (390, 844), (1280, 720)
SMALLEST_PIXELS = 9
PICTURES = "images => images.map(({alt, currentSrc, width, height}) => ({alt, currentSrc, width, height}))"
# A picture's labels are out of a script's reach, so its drawing is measured on a blank page, at the same size.
LABELS = """images => images.flatMap(image => {
    const bytes = Uint8Array.from(atob(image.currentSrc.split(",")[1]), letter => letter.charCodeAt(0));
    const svg = new DOMParser().parseFromString(new TextDecoder().decode(bytes), "image/svg+xml").documentElement;
    svg.style = `position: fixed; top: 0; left: 0; width: ${image.width}px; height: ${image.height}px`;
    document.body.append(svg);
    const labels = [...svg.querySelectorAll("text")].map(text => {
        const {a, b} = text.getScreenCTM(), box = text.getBoundingClientRect();
        const pixels = parseFloat(text.style.fontSize) * Math.hypot(a, b);
        const cut = Math.max(-box.left, -box.top, box.right - image.width, box.bottom - image.height) > 2;
        return {figure: image.alt, text: text.textContent, pixels, cut};
    });
    svg.remove();
    return labels;
})"""
# A table is cut if it has to scroll, and a number if it lies on two lines.
CUT_TABLES = """tables => tables.filter(table => {
    const hasBrokenNumber = cell => [...cell.textContent.matchAll(/[0-9][0-9.,]*[0-9]/g)].some(number => {
        const range = new Range();
        range.setStart(cell.firstChild, number.index);
        range.setEnd(cell.firstChild, number.index + number[0].length);
        return range.getClientRects().length > 1;
    });
    return table.scrollWidth > table.clientWidth || [...table.querySelectorAll("td")].some(hasBrokenNumber);
}).map(table => table.parentElement.querySelector("h4").textContent)"""
# Count the coloured pixels below the mark of simulated data: bare axes have none.
COLOURED_PIXELS = """images => images.map(image => {
    const pen = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext("2d");
    pen.drawImage(image, 0, 0);
    const {data} = pen.getImageData(0, 24, image.naturalWidth, image.naturalHeight);
    return [image.alt, data.filter((red, i) => i % 4 == 0 && Math.abs(red - data[i + 2]) > 12).length];
})"""


@pytest.fixture
def opened(browser):
    """Open a file in Chromium, and return the page with whatever it said, asked for or ran."""

    def open_page(path, width=1280, height=720):
        page, events = browser.new_page(viewport={"width": width, "height": height}), []
        for name in ("console", "pageerror", "dialog", "request"):
            page.on(name, lambda event: events.append(getattr(event, "url", event)))
        page.goto(path.as_uri())
        return page, [event for event in events if not str(event).startswith(("data:", path.as_uri()))]

    yield open_page
    for context in browser.contexts:
        context.close()


def labels_in(part):
    blank = part.page.context.browser.new_page()
    return blank.evaluate(LABELS, part.locator("img").evaluate_all(PICTURES))


def test_the_report_opens_with_no_error_outside_request_or_empty_figure(reported, opened):
    page, events = opened(reported / "reports/report.html")
    figures = page.eval_on_selector_all("img", COLOURED_PIXELS)
    assert events == []
    assert len(figures) > 30 and [title for title, pixels in figures if pixels < 50] == []
    assert page.locator("script").count() == 0 and SCRIPT in page.inner_text("body")


@pytest.mark.parametrize("screen", [PHONE, DESKTOP])
def test_every_label_can_be_read_and_no_table_is_cut(reported, opened, screen):
    page, _ = opened(reported / "reports/report.html", *screen)
    labels = labels_in(page.locator("body"))
    assert len(labels) > 1000
    assert [label for label in labels if label["pixels"] < SMALLEST_PIXELS or label["cut"]] == []
    page.eval_on_selector_all("details", "folds => folds.forEach(fold => fold.open = true)")
    assert page.locator(".table").count() > 100 and page.eval_on_selector_all(".table", CUT_TABLES) == []
    assert page.evaluate("document.documentElement.scrollWidth") == screen[0]


@pytest.mark.parametrize(("screen", "stacked"), [(PHONE, True), (DESKTOP, False)])
def test_panels_stack_only_on_a_phone(reported, opened, screen, stacked):
    page, _ = opened(reported / "reports/report.html", *screen)
    curves = page.locator("figure", has_text="Kaplan-Meier curves: panel").first
    first, second = (panel.bounding_box() for panel in curves.locator("img").all())
    assert (first["x"] == second["x"], first["y"] == second["y"]) == (stacked, not stacked)


@pytest.mark.parametrize("screen", [PHONE, DESKTOP])
def test_the_first_screen_has_the_answer_the_cohorts_and_the_champion(reported, opened, screen):
    page, _ = opened(reported / "reports/report.html", *screen)
    card = page.locator(".card").first
    assert card.bounding_box()["y"] + card.bounding_box()["height"] < screen[1]
    assert all(part in card.inner_text() for part in ("stage, age and sex", "that is served", "Its C-index"))
    rows = {label["text"] for label in labels_in(card)}
    assert {"sim (cross-validated)", "other (external)"} < rows


def test_the_glossary_and_the_checklists_are_printed(reported, opened):
    page, _ = opened(reported / "reports/report.html")
    parts = [page.get_by_text(text).first for text in ("How often, of two patients", "Ethical approval")]
    assert [part.is_visible() for part in parts] == [False, False]
    page.emulate_media(media="print")
    assert [part.evaluate("part => part.checkVisibility()") for part in parts] == [True, True]


@pytest.mark.parametrize(
    ("study", "curves", "column"),
    [("prognosis", 1, "survival_3y"), ("benefit", 2, "survival_3y_chemo"), ("recurrence", 0, "probability")],
)
def test_each_patient_gets_a_printed_page(reported, opened, tmp_path, study, curves, column):
    few = COHORTS[0].clinical.head(3).assign(age=[200, 60, 70])
    files = write_cohort_files(replace(COHORTS[0], clinical=few), tmp_path)
    outcome = lungsig(
        "-C",
        reported,
        "predict",
        study,
        "--variant",
        "clinical-tree" if study == "recurrence" else "panel",
        *files,
        "-o",
        tmp_path / "out.csv",
        "--report",
    )
    assert outcome.status == 0, outcome
    page, events = opened(tmp_path / "out.html")
    unscored, scored, _ = page.locator("article").all()
    assert events == [] and "Not scored" in unscored.inner_text()
    shown = f"{pd.read_csv(tmp_path / 'out.csv')[column][1]:.0%}"
    assert all(
        part in scored.inner_text() for part in (few.index[1], shown, "research only", "SIMULATED", "What drove it")
    )
    assert scored.locator("polyline").count() == curves
    assert len(re.findall(rb"/Type /Page\b", page.pdf(margin=dict.fromkeys(["top", "bottom"], "15mm")))) == 3
