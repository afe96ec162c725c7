"""Moving about in the page: its address, the searches, the keys and the panel."""

import pytest

import scenes
from harness import eventually, not_sanitized
from pages import click_button, click_middle_of, facts, fields, go_to, make_page, shown, span
from scripted_traces import Script
from test_page_details import open_script, run_offered


def orders():
    """The slowest is the last of twenty, and the others get slower too."""
    script = Script()
    for number in range(20):
        script.add(100_000 * number, "shop:order", id=number)
        script.add(100_000 * number + 500, "shop:tick", number=number)
        script.add(100_000 * number + 1000 * (number + 1), "shop:reply", id=number)
    return script


def open_orders(furrow, browser, *options):
    return open_script(furrow, browser, orders(), "--pair=shop:order,shop:reply", *options)


def settled_fragment(browser):
    """The page changes its address no more often than browsers allow."""
    browser.evaluate("new Promise(done => setTimeout(done, 300))")
    return browser.evaluate("location.hash")


def theme(browser):
    return browser.evaluate("document.documentElement.dataset.theme")


@not_sanitized
def test_the_address_gives_the_same_view(furrow, browser):
    page = make_page(furrow, scenes.record(furrow))
    browser.open(page)
    assert settled_fragment(browser) == ""
    browser.click("header > button")
    click_button(browser, "Allocated", "#flame")
    browser.type("#flame input", "forget")
    browser.press("Enter")
    click_middle_of(browser, "scenes:round")
    click_button(browser, "Fold all", "#timeline")
    browser.click("nav a[href='#memory']")

    def view():
        boxes = browser.each("#timeline input, #flame input", "it.value")
        texts = browser.texts("#timeline .toolbar button, #flame .foot, #flame [aria-pressed=true]")
        top = round(browser.evaluate("document.getElementById('memory').getBoundingClientRect().top"))
        return shown(browser), facts(browser), fields(browser), theme(browser), boxes, texts, top

    sent, fragment = view(), settled_fragment(browser)
    assert fields(browser) == {"round": "7"}
    browser.evaluate("localStorage.clear()")
    browser.open(page, fragment=fragment)
    assert view() == sent and settled_fragment(browser) == fragment

    browser.evaluate("location.hash = 'from=1000&to=5000'")
    eventually(lambda: shown(browser) == (1000, 5000))
    assert browser.texts(".details h3") == [""] and theme(browser) == "light"


@pytest.mark.parametrize(
    "fragment", ["#from=9&to=1", "#from=x&to=1e999&top=-1&frame=1e9", "#details=<b>&at=data&%"]
)
def test_a_wrong_address_gives_the_whole_trace(furrow, browser, fragment):
    browser.open(open_orders(furrow, browser), fragment=fragment)
    assert shown(browser) == (0, 1_920_000)


def test_the_theme_is_kept_for_the_next_page(furrow, browser):
    page = open_orders(furrow, browser)
    browser.click("header > button")
    browser.open(page)
    assert theme(browser) == "dark"
    browser.click("header > button")
    browser.open(page, "dark")
    assert theme(browser) == "dark"


def test_enter_steps_through_events_at_one_zoom(furrow, browser):
    open_orders(furrow, browser)
    go_to(browser, "tick")
    first = span(browser)
    for number in range(1, 5):
        browser.press("Enter")
        assert span(browser) == first and sum(shown(browser)) / 2 == 100_000 * number + 500
    browser.press("Enter", shift=True)
    assert browser.texts("#timeline .status") == ["20 hits · at 4 of 20"]


def test_the_flame_search_finds_frames_too_narrow_to_draw(furrow, browser):
    script = Script()
    script.enter(0, 0x1)
    for number in range(7000):
        script.enter(10 + 100 * number, 0x10000 + number)
        script.leave(100 + 100 * number, 0x10000 + number)
    for time, step, function in [
        (0, script.enter, 0x2),
        (1, script.enter, 0xABCDE),
        (2, script.leave, 0xABCDE),
    ]:
        step(800_000 + time, function)
    script.leave(800_003, 0x2)
    script.leave(900_000, 0x1)
    open_script(furrow, browser, script)
    browser.type("#flame input", "0xabcde")
    assert browser.texts("#flame .status")[0].startswith("1 frame · 1 ns")
    assert browser.each(".marks button", "[it.ariaLabel, it.offsetWidth]") == [["0xabcde", 4]]
    mark, graph = browser.each(".marks button", "it.offsetTop + 19") + browser.each(
        ".flame", "it.offsetHeight"
    )
    assert mark <= graph

    def width_of(name):
        return float(browser.each(f".flame g[name='{name}']", "it.getAttribute('width')")[0])

    browser.click(".marks button")
    assert width_of("0xabcde") > 1000
    browser.type("#flame input", "0x10007")
    browser.press("Enter")
    assert width_of("0x10007") > 1000


def test_a_zoomed_page_never_leads_to_an_empty_view(furrow, browser):
    open_orders(furrow, browser, "--zoom=0.00025,0.00055")
    stretch = shown(browser)
    for key in "0sad":
        browser.press(key)
        assert shown(browser) == stretch == (250_000, 550_000)
    browser.click("#ranges tbody td")
    browser.click(".slowest button")
    assert fields(browser) == {"id": "5"} and sum(shown(browser)) / 2 == 503_000

    click_button(browser, "All of this name")
    before = shown(browser)
    click_button(browser, "20.0 µs")
    assert fields(browser) == {"id": "19"} and shown(browser) == before
    browser.open(run_offered(furrow, browser, "furrow report")[0] / "detail.html")
    click_middle_of(browser, "shop:order")
    assert fields(browser) == {"id": "19"}


@pytest.mark.parametrize("width, height", [(1024, 700), (1920, 1080), (700, 900)])
def test_the_panel_covers_nothing_of_the_plot(furrow, browser, width, height):
    browser.open(open_orders(furrow, browser), width=width, height=height)
    browser.click("#ranges tbody td")
    browser.click(".slowest button")
    plot, panel = browser.each("canvas.threads, .details", "it.getBoundingClientRect().toJSON()")
    assert plot["right"] <= panel["left"] or plot["bottom"] <= panel["top"]
    assert plot["width"] > 600 and plot["top"] > 0 and plot["bottom"] < height


def test_the_panel_takes_the_focus_and_gives_it_back(furrow, browser):
    open_orders(furrow, browser)
    browser.evaluate("document.querySelector('#ranges tbody tr').focus()")
    browser.press("Enter")
    assert browser.evaluate("document.activeElement.matches('.details')")
    browser.press("Escape")
    assert browser.evaluate("document.activeElement.matches('#ranges tbody tr')")


@pytest.mark.parametrize(
    "closer, whole", [(("W", "KeyW"), ("0", "Numpad0")), (("ц", "KeyW"), ("à", "Digit0"))]
)
def test_keys_work_in_any_case_and_layout_wherever_the_pointer_is(furrow, browser, closer, whole):
    open_orders(furrow, browser)
    everything = span(browser)
    click_middle_of(browser, "shop:order")
    browser.mouse("Moved", 5, 5)
    before = span(browser)
    browser.press(*closer)
    assert span(browser) == pytest.approx(before / 1.5, abs=2)
    browser.press(*whole)
    assert span(browser) == everything
    browser.click("#timeline input")
    browser.press(*closer)
    assert span(browser) == everything
