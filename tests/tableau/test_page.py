"""The page at /, in headless Chromium."""

import os
import re
import shutil
import zipfile

import pytest

from tabpy_visstat.functions import NAMES, declaration
from tabpy_visstat.tableau.formula import formula
from tests.support import ROOT
from tests.wire import eventually, send

CHROMIUM, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1400,900"
)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (CHROMIUM and DRIVER):
        pytest.skip("chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    flags = [*FLAGS.split(), f"--user-data-dir={tmp_path_factory.mktemp('profile')}"]
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in flags + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as chrome:
        yield chrome


class Page:
    def __init__(self, browser):
        self.browser = browser

    def __call__(self, selector):
        return self.browser.find_element("css selector", selector)

    def settled(self):
        eventually(lambda: self("#answer").get_attribute("aria-busy") == "false")
        return self("#formula").get_attribute("textContent")

    def open(self, name):
        self.browser.execute_script("location.hash = arguments[0]", name)
        eventually(lambda: self("#question").text == declaration(name).question)
        return self.settled()

    def enter(self, **entries):
        for name, text in entries.items():
            box = self(f"#{name}" if name in ("form", "output") else f"#argument-{name}")
            if not box.is_displayed():
                self("#more summary").click()
            if box.tag_name == "select":
                next(
                    o
                    for o in box.find_elements("tag name", "option")
                    if o.get_attribute("value") == text
                ).click()
            else:
                box.clear()
                box.send_keys(text)
            self.settled()
        return self.settled()

    def drop(self, path):
        self("#file").send_keys(str(path))
        self.settled()

    def error_at(self, name):
        return self(f"#argument-{name}-error").text

    def clipboard(self):
        self.browser.set_permissions("clipboard-read", "granted")
        return self.browser.execute_async_script(
            "navigator.clipboard.readText().then(arguments[0])"
        )


@pytest.fixture
def page(browser, server):
    browser.set_window_size(1400, 900)
    browser.get(f"{server.url}/health")
    browser.execute_script("sessionStorage.clear()")
    browser.get_log("browser")
    browser.get(server.url)
    yield Page(browser)
    assert browser.get_log("browser") == []


def expected(name, form=None, **typed):
    return formula(declaration(name), typed, form).text


def test_every_question_opens_on_an_example_and_links_to_its_guide(page, server):
    for name in NAMES:
        assert f"'visstat_{name}'" in page.open(name)
        for link in ("#guide", "#reference"):
            path = page(link).get_attribute("href").removeprefix(server.url)
            assert "<h1>" in send(server, "GET", path).text
    page("#connection summary").click()
    assert (page("#port").text, page("#sign-in").text) == (str(server.port), "no")


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("churn", "km"),
        ("outlier", "zscore"),
        ("A/B", "proportion_difference"),
        ("error bars", "mean_ci"),
        ("hazard ratio", "cox"),
        ("Bland-Altman", "bland_altman"),
        ("z-score", "zscore"),
        ("curve churn", "km"),
    ],
)
def test_search_knows_analysts_words(page, words, name):
    page("#search").send_keys(words)
    assert declaration(name).question in page("#questions").text
    assert declaration("lineup_design").question not in page("#questions").text


def test_a_search_with_no_match_says_so(page):
    page("#search").send_keys("zebra")
    assert "Nothing has those words" in page("#no-match").text


def test_entries_and_menus_outlive_a_switch_a_reload_and_going_back(page):
    page.open("km")
    page.enter(time="<b>Tenure</b>", event="Left", output="upper")
    wanted = expected("km", "model", time="<b>Tenure</b>", event="Left", output="upper")
    assert page.enter(form="model") == wanted
    page.open("cox")
    assert page("#argument-time").get_attribute("value") == "<b>Tenure</b>"
    for move in (page.browser.back, page.browser.refresh):
        move()
        eventually(lambda: page("#question").text == declaration("km").question)
        assert page.settled() == wanted
        assert [page(menu).get_attribute("value") for menu in ("#form", "#output")] == [
            "model",
            "upper",
        ]
    assert "output='rows'" in page.enter(form="table")
    assert "output='upper'" in page.enter(form="script")


def test_leaving_while_typing_takes_along_only_what_the_next_question_has(page):
    page.open("km")
    page.enter(start="A", end="B", as_of="2024-12-31", unit="months", at="12")
    dates = {"start": "A", "end": "B", "as_of": "2024-12-31", "unit": "months"}
    page.open("logrank")
    assert page.enter(group="Plan") == expected("logrank", **dates, group="Plan")


def test_a_refusal_stands_at_its_box(page):
    page.open("km")
    page.enter(start="Joined", end="Left", group="Plan")
    assert "When was the data taken?" in page.error_at("as_of")
    assert not page("#copy").is_enabled()
    assert "Churned" not in page.enter(as_of="2024-12-31")
    page.enter(at="90 days")
    assert "number with no unit" in page.error_at("at")


def test_copy_waits_for_the_formula_on_a_slow_link(page):
    page.open("km")
    page.enter(time="Days")
    page.browser.set_network_conditions(latency=700, throughput=10**7)
    try:
        page("#output option[value=upper]").click()
        page("#copy").click()
        assert eventually(lambda: page("#copied").text) == "Copied."
    finally:
        page.browser.delete_network_conditions()
    assert page.clipboard() == expected("km", time="Days", output="upper")


def test_on_a_phone_the_formula_is_in_sight_and_typing_keeps_the_focus(page):
    page.browser.set_window_size(400, 800)
    page.open("cox")
    page.enter(time="Days", x1="Plan")
    assert page.browser.switch_to.active_element == page("#argument-x1")
    assert page("#argument-x2").is_displayed()
    bottom, height, overflow = page.browser.execute_script(
        "return [arguments[0].getBoundingClientRect().bottom, innerHeight, "
        "document.documentElement.scrollWidth - innerWidth]",
        page("#formula"),
    )
    assert 0 < bottom <= height
    assert overflow <= 0


def test_from_a_file_to_the_chart_its_fields_and_a_workbook(page, tmp_path):
    pytest.importorskip("tableauhyperapi")
    page.open("km")
    page.drop(ROOT / "workbooks" / "customers.csv")
    page.enter(time="[Plan]")
    assert "Choose another column" in page.error_at("time")
    text = page.enter(time="[Days]", event="[Churned]", group="[Plan]")
    assert text == expected("km", time="Days", event="Churned", group="Plan")
    assert page("#chart img").get_property("naturalWidth") > 500
    assert "Basic: " in page("#findings").text
    assert not re.search(r"Detail|\bmark", page("#answer").text)
    page("#by-hand").click()
    page("#charts summary").click()
    page("#charts button").click()
    eventually(lambda: page("#charts button").text == "Copied.")
    assert "[Days]" in page.clipboard()
    downloads = {"behavior": "allow", "downloadPath": str(tmp_path)}
    page.browser.execute_cdp_cmd("Browser.setDownloadBehavior", downloads)
    page("#downloads button[value=live]").click()
    (workbook,) = eventually(lambda: [*tmp_path.glob("*.twbx")])
    assert any(name.endswith(".hyper") for name in zipfile.ZipFile(workbook).namelist())
    page("#numbers summary").click()
    page("#tables li:last-child button").click()
    (groups,) = eventually(lambda: [*tmp_path.glob("*groups.csv")])
    assert groups.read_text(encoding="utf-8-sig").startswith("Plan,")


def test_an_ambiguous_file_asks_how_to_read_it(page, tmp_path):
    file = tmp_path / "dates.csv"
    file.write_text("From,To\n01/02/2024,03/04/2024\n02/02/2024,03/05/2024\n", encoding="utf-8")
    page.open("km")
    page.drop(file)
    page.enter(start="[From]", end="[To]", as_of="2024-12-31")
    assert "--dates" in page("#hint-dates-error").text
    page("#hint-dates option[value=dmy]").click()
    assert "visstat_km" in page.settled()
    assert page("#chart").is_displayed()


def test_a_default_can_be_picked_where_a_message_asks_for_it(page):
    page.open("survival_model")
    page.drop(ROOT / "workbooks" / "subscriptions.csv")
    page.enter(start="[Signed Up]", end="[Cancelled]", as_of="2025-12-31")
    page.enter(ahead="30", revenue="2")
    assert "monthly fee" in page.error_at("unit")
    assert "unit='days'" in page.enter(unit="days")
    assert page("#chart").is_displayed()
