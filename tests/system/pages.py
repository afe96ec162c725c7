"""What the tests of the page share: a browser, and the steps that a user takes in it."""

import json
import re

import pytest

from browser import Browser
from harness import eventually

GUTTER = 176
ROW_HEIGHT = 17


@pytest.fixture(scope="module")
def running_browser(scratch, request):
    browser = Browser(scratch / f"profile-{request.module.__name__}")
    yield browser
    browser.close()


@pytest.fixture
def browser(running_browser):
    running_browser.complaints.clear()
    yield running_browser
    assert running_browser.complaints == []
    assert running_browser.each("img, b", "it.outerHTML") == []
    running_browser.evaluate("localStorage.clear()")


def make_page(furrow, trace, *options, **run_options):
    page = furrow.fresh("page").with_suffix(".html")
    furrow("report", "--html", page, *options, trace, **run_options)
    return page


def data_of(page):
    return json.loads(re.search(r'<script id="data"[^>]*>([^<]*)</script>', page.read_text())[1])


def shown(browser):
    """The stretch of time in the timeline."""
    begin, end = map(int, browser.each("#timeline [data-shown]", "it.dataset.shown")[0].split())
    return begin, end


def span(browser):
    begin, end = shown(browser)
    return end - begin


def go_to(browser, name):
    browser.type("#timeline input", name)
    browser.press("Enter")


def point_of(browser, time, row):
    """Where a time is in one of the first thread's rows."""
    box = browser.box("canvas.threads")
    begin, end = shown(browser)
    x = box["x"] + GUTTER + (box["width"] - GUTTER - 16) * (time - begin) / (end - begin)
    return x, box["y"] + 12 + ROW_HEIGHT * row


def open_details(browser, x, y):
    browser.click_at(x, y)
    eventually(lambda: any(browser.texts(".details h3")))
    browser.settle()


def click_middle_of(browser, name):
    """Goes to the first hit of a search, and clicks it."""
    go_to(browser, name)
    for row in range(14):
        point = point_of(browser, sum(shown(browser)) / 2, row)
        browser.mouse("Moved", *point)
        if browser.texts(".tooltip strong") == [name]:
            return open_details(browser, *point)
    raise AssertionError(f"{name} is not in the middle of the timeline")


def click_button(browser, text, within=".details"):
    index = [each.startswith(text) for each in browser.texts(f"{within} button")].index(True)
    browser.evaluate(f"document.querySelectorAll('{within} button')[{index}].id = 'wanted'")
    browser.click("#wanted")
    browser.evaluate("document.getElementById('wanted')?.removeAttribute('id')")


def facts(browser, kind=":not(.fields)"):
    selector = f".details dl{kind}"
    return dict(zip(browser.texts(f"{selector} dt"), browser.texts(f"{selector} dd")))


def fields(browser):
    return facts(browser, ".fields")
