"""The report as the command writes it, opened from disk in Chromium."""

import contextlib
import csv
import io
import re

import pytest

from rlgauge.cli.main import run

NAME = "<i>$mine$ & co"
STUDY = f"""
[[result]]
name = "{NAME}"
benchmark = "dmc-pixels"
date = 2025-06-01
crossings = [{{ task = "walker-walk", score = 400, frames = "9k" }}]
"""
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
BENCHMARKS = ["atari-57", "atari-100k", "gym-mujoco", "dmc-pixels", "dmc-states"]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("progress")
    (folder / "mine.toml").write_text(STUDY)
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as out:
        assert run(["progress", "--study", "mine.toml", "--reps", "100"]) == 0
    return folder.resolve() / "rlgauge-progress.html", out.getvalue()


@pytest.fixture(scope="module")
def browser(need):
    program = need(program="chromium")
    with need("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def open_page(browser, written):
    contexts, faults = [], []

    def call(width=1280, fragment="", **options):
        contexts.append(
            browser.new_context(viewport={"width": width, "height": 800}, offline=True, **options)
        )
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith("file:") or faults.append(sent.url))
        page.goto(written[0].as_uri() + fragment)
        return page

    yield call
    for context in contexts:
        context.close()
    assert faults == []


def test_the_command_says_where_the_page_is_and_what_the_study_did(written):
    path, out = written
    assert out.endswith(f"The report is at {path}\n")
    assert f"{NAME} (9k): a record, beating" in out
    text = path.read_text(encoding="utf-8")
    assert len(text.encode()) < 5e6
    assert NAME not in text
    assert not re.search(r"\ssrc=|<link(?! rel=\"icon\")|@import|url\((?!#)", text)
    ids = re.findall(r'<[^<>]* id="([^"]*)"', text)
    assert len(ids) == len(set(ids))


def test_it_opens_with_tabs_verdicts_and_a_picture(open_page):
    page = open_page()
    assert page.locator("#answer > p").count() == len(BENCHMARKS) + 1
    assert page.locator("#overview figure").count() == 1
    assert NAME in page.locator("#additions").inner_text()
    assert page.locator("#tabs").bounding_box()["y"] < 200


@pytest.mark.parametrize("width", [360, 1280])
def test_every_points_centre_names_its_own_result(open_page, width):
    page, counted = open_page(width), 0
    for tab in page.locator("[role=tab]").all():
        tab.click()
        checked, wrong = page.evaluate(
            """() => {
              const spots = [...document.querySelectorAll(".tab:not([hidden]) .spot")];
              const lines = (spot) => spot?.getAttribute("aria-label").split("\\n") ?? [];
              const wrong = spots.filter((spot) => {
                spot.closest("svg").scrollIntoView({ block: "center" });
                const box = spot.querySelector("circle").getBoundingClientRect();
                const x = Math.round(box.x + box.width / 2), y = Math.round(box.y + box.height / 2);
                const named = lines(document.elementFromPoint(x, y).closest(".spot"));
                return !named.includes(lines(spot)[0]);
              });
              return [spots.length, wrong.map((spot) => lines(spot)[0])];
            }"""
        )
        assert wrong == []
        counted += checked
    assert counted > 1000


def test_a_point_lies_on_its_dot_and_links_to_its_paper(open_page):
    page = open_page(fragment="#atari-57")
    rainbow = page.locator('.spot[aria-label^="Rainbow, 2017"]').first
    rainbow.hover()
    assert re.match(r"Rainbow, 2017-10-06: 6.6\d?M frames. Hessel", page.inner_text("#tip"))
    assert rainbow.get_attribute("href").startswith("https://arxiv.org/abs/1710.02298")
    assert rainbow.evaluate(
        """spot => [...spot.closest("svg").querySelectorAll("use")].some(dot => Math.hypot(
            dot.x.baseVal.value - spot.lastElementChild.cx.baseVal.value,
            dot.y.baseVal.value - spot.lastElementChild.cy.baseVal.value) < 0.2)"""
    )


def test_results_are_all_listed_and_sort_filter_and_download_with_their_sources(open_page):
    page = open_page(fragment="#gym-mujoco")
    block = page.locator("details", has_text="Results: Gym MuJoCo (").first
    block.locator("summary").click()
    block.locator("input").fill("halfcheetah 6000")
    block.locator("th button", has_text="Frames").click()
    rows = [text.split("\t") for text in block.locator("tbody tr:visible").all_inner_texts()]
    assert rows[0][:3] == ["POPLIN (modified environment)", "30.2k", "2019-06-20"]
    assert (rows[0][4], rows[1][4]) == ("standing record", "record without modified environments")
    assert {row[4] for row in rows if row[0] == "CrossQ"} == {"not its paper's best"}
    block.locator(".scroll").evaluate("frame => frame.scrollTop = 400")
    frame, heading = (block.locator(name).first.bounding_box() for name in (".scroll", "th"))
    assert heading["y"] == pytest.approx(frame["y"], abs=1)
    with page.expect_download() as download:
        block.locator("a[download]").click()
    first = next(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert first["Result: source"].startswith("https://arxiv.org/abs/")


def test_the_search_spans_benchmarks_and_back_retraces_each_step(open_page):
    page = open_page()
    page.click("#tab-gym-mujoco")
    page.locator("#search").press_sequentially("td mpc2")
    captions = page.locator("#found caption").all_inner_texts()
    assert {"Results: Control Suite, states", "Sources: Meta-World"} <= set(captions)
    assert all(
        "TD-MPC2" in name for name in page.locator("#found td:first-child").all_inner_texts()
    )
    page.fill("#search", NAME)
    assert page.locator("#found td").first.inner_text() == NAME
    for name in ("gym-mujoco", "overview"):
        page.go_back()
        assert page.locator(".tab:visible, #found:visible").get_attribute("id") == name


def test_printing_shows_every_tab_and_folded_table(open_page):
    page = open_page()
    page.emulate_media(media="print")
    assert page.evaluate("[...document.querySelectorAll('table')].every(t => t.checkVisibility())")


def test_tabs_points_and_downloads_work_by_keyboard(open_page):
    page = open_page(fragment="#atari-57")
    page.locator("#atari-57 .panel").first.press("ArrowRight")
    assert page.inner_text("#tip").startswith("DQN, 2015-02-26")
    page.keyboard.press("Escape")
    assert not page.is_visible("#tip")

    page.focus("#tab-atari-57")
    for name in [*BENCHMARKS[1:], "newer", "paper"]:
        page.keyboard.press("ArrowRight")
        assert page.locator("[role=tabpanel]:visible").get_attribute("id") == name
    with page.expect_download() as download:
        page.locator('a[download="every-cell-beside-the-paper.csv"]').press("Enter")
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert len(rows) == 78
    assert (float(rows[0]["Here"]), rows[0]["Paper"]) == (pytest.approx(12.059, abs=1e-3), "10.8")


def test_it_fits_a_phone_where_a_tap_names_a_point(open_page):
    page = open_page(360, "#gym-mujoco", has_touch=True)
    assert page.is_visible("#gym-mujoco")
    assert 0 <= page.locator("#tabs").bounding_box()["y"] < 200
    page.evaluate("document.querySelectorAll('details').forEach(item => item.open = true)")
    for tab in page.locator("[role=tab]").all():
        tab.evaluate("tab => tab.click()")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.tap("#tab-gym-mujoco")
    assert (
        page.locator("#gym-mujoco .searched").first.evaluate(
            "table => table.rows[1].cells[2].getBoundingClientRect().right"
        )
        <= 360
    )  # name, frames and date, without scrolling sideways
    page.tap("#tab-atari-57")
    page.locator('.spot[aria-label^="BBF"]').first.tap()
    assert page.inner_text("#tip").startswith("BBF")
    box = page.locator("#tip").bounding_box()
    assert 0 <= box["x"] <= 360 - box["width"]


def test_without_scripts_everything_shows(open_page):
    page = open_page(java_script_enabled=False)
    assert page.locator(".tab:visible").count() == len(BENCHMARKS) + 4
    assert page.locator(".spot title").first.text_content().startswith("DQN")
