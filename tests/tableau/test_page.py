"""The page at /, in headless Chromium."""

import os
import shutil

import pytest

from tabpy_visstat.functions import NAMES, declaration
from tabpy_visstat.tableau.formula import formula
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


@pytest.fixture
def find(browser, server):
    browser.get(server.url)
    yield lambda selector: browser.find_element("css selector", selector)
    assert browser.get_log("browser") == []


def open_function(find, name):
    find(f"nav a[href='#{name}']").click()
    eventually(lambda: find("#name").text == name)


def retype(box, text):
    box.clear()
    box.send_keys(text)


def test_the_page_loads_nothing_from_elsewhere(server):
    page = send(server, "GET", "/")
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert "http://" not in page.text
    assert "https://" not in page.text


def test_it_shows_the_connection_and_each_functions_formula(find, server):
    assert (find("#port").text, find("#sign-in").text) == (str(server.port), "no")
    for name in NAMES:
        open_function(find, name)
        eventually(lambda name=name: f"'visstat_{name}'" in find("#formula").text)
        assert all(output in find("#outputs").text for output in declaration(name).outputs)


def test_an_analyst_builds_and_copies_a_formula(find):
    find("#search").send_keys("kaplan")
    assert "zscore" not in find("#functions").text
    open_function(find, "km")
    for name in declaration("km").formula.keys() - {"output"}:
        find(f"#argument-{name}").clear()
    typed = {"time": "[<b>Days</b>]", "event": "[Churned]", "output": "lower"}
    retype(find("#argument-time"), typed["time"])
    retype(find("#argument-event"), typed["event"])
    find("#output").send_keys("lower")
    eventually(lambda: find("#formula").text == formula(declaration("km"), typed).text)
    assert "Compute Using" in find("#steps").text
    find("#copy").click()
    assert eventually(lambda: find("#copied").text) == "Copied."


def test_a_mistake_shows_the_message_in_place_of_the_formula(find):
    open_function(find, "mean_ci")
    retype(find("#argument-confidence"), "5")
    eventually(lambda: "confidence must be" in find("#error").text)
    assert not find("#formula").is_displayed()
