"""The page in headless Chromium."""

import shutil
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright

from heterogene.report import render_report
from tests.report.made_up import MARKUP, made_up

CHROMIUM = shutil.which("chromium")
OFFLINE = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE.split())


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a report, and fails the test on a console message or a request for anything else."""
    page, path, faults = browser.new_page(), tmp_path / "report.html", []
    own = (path.as_uri(), "data:", "blob:")
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))

    def open_report(findings):
        path.write_text(render_report(findings), encoding="utf-8")
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]", timeout=120_000)
        return page

    yield open_report
    page.close()
    assert faults == []


def drawn_figures(page):
    marks = ".point, .js-line, .hm image, .box"
    return page.eval_on_selector_all(
        ".panel",
        "(panels, marks) => Object.fromEntries(panels.map(p => [p.id, !!p.querySelector(marks)]))",
        marks,
    )


def test_every_figure_is_drawn_and_users_text_stays_text(opened):
    page = opened(made_up(text=MARKUP[:12], graded=(1, 2)))
    drawn = drawn_figures(page)
    assert all(drawn.values())
    assert set(drawn) >= {
        *("evidence", "sample-map", "heat-map", "tree", "network-subgroup-3", "network-group-1"),
        "gradient-cluster-2",
        *("differing-edges", "survival", "hazard-ratios", "hazard-ratios-adjusted", "clinical-2"),
    }
    assert page.locator("b").count() == 0
    for place in ("header", "#heat-map", "#network-subgroup-1", "#differing-edges", "#clinical-1"):
        shown = page.locator(place).locator("text, li").all_text_contents()
        assert any(MARKUP[:12] in text for text in shown), place


def test_many_subtypes_fit_the_width_of_the_page(opened):
    page = opened(made_up(n=280, k=14))
    assert all(drawn_figures(page).values())
    assert page.evaluate("document.body.scrollWidth <= document.body.clientWidth")


def test_a_cohort_without_subtypes_and_its_svg_button(opened):
    page = opened(made_up(k=1, text=MARKUP[12:]))
    assert drawn_figures(page) == dict.fromkeys(
        ["evidence", "sample-map", "heat-map", "network-subgroup-1"], True
    )
    assert page.locator("#sample-map .scatterlayer .point").count() == 90
    with page.expect_download() as saving:
        page.click("#heat-map button")
    assert saving.value.suggested_filename == "heat-map.svg"
    assert f"{MARKUP[12:]}g7" in ElementTree.parse(saving.value.path()).getroot().itertext()
