import re

import pytest

import scenes
from browser import CONTROL, SHIFT
from harness import not_sanitized
from made_traces import packet, tick, write
from pages import GUTTER, data_of, go_to, make_page, shown, span
from test_hosts import fleet

HOSTILE = scenes.HOSTILE.decode(errors="backslashreplace")


def tips_down_the_middle(browser):
    """What the pointer is told on each row of the first thread."""
    box = browser.box("canvas.threads")
    tips = []
    for row in range(14):
        browser.mouse("Moved", box["x"] + (GUTTER + box["width"] - 16) / 2, box["y"] + 12 + 17 * row)
        tips += browser.texts(".tooltip")
    return tips


def span_around_slowest_round(browser, whole):
    rows = browser.evaluate("JSON.parse(document.getElementById('data').text).tables[0].rows")
    slowest = next(row for row in rows if row["cells"][1] == 10)["slowest"][0][1]
    return pytest.approx(min(1.5 * slowest, whole), abs=2)


@not_sanitized
def test_the_timeline_zooms_pans_and_finds(furrow, browser):
    browser.open(make_page(furrow, scenes.record(furrow)))
    assert browser.texts("nav a") == [
        "Summary",
        "Timeline",
        "Flame graph",
        "Ranges",
        "Functions",
        "Memory",
        "Locks",
        "Events",
    ]
    assert "scenes:level" in browser.texts(".chart h3") and "Heap in use" in browser.texts(".chart h3")
    whole = span(browser)
    box = browser.box("canvas.threads")
    left, width, y = box["x"] + GUTTER, box["width"] - GUTTER - 16, box["y"] + 10

    browser.drag(left + width / 4, left + width / 2, y)
    assert shown(browser) == pytest.approx((whole / 4, whole / 2), rel=0.02)
    browser.drag(left + width / 2, left + 1, y, SHIFT)
    assert shown(browser) == pytest.approx((whole * 3 / 8, whole * 5 / 8), rel=0.02)
    browser.mouse("Wheel", left + 100, y, deltaX=0, deltaY=-100, modifiers=CONTROL)
    assert span(browser) < whole / 5
    browser.press("0")
    assert span(browser) == whole
    browser.click("button[title='Zoom in']")
    assert span(browser) == pytest.approx(whole / 2, abs=2)
    chart = browser.box(".chart .u-over")
    browser.drag(chart["x"] + 1, chart["x"] + chart["width"] / 2, chart["y"] + 20)
    assert span(browser) == pytest.approx(whole / 4, rel=0.02)

    go_to(browser, "SCENES:R")
    assert browser.texts("#timeline .status")[0].startswith("10 hits")
    assert span(browser) == span_around_slowest_round(browser, whole)
    tips = tips_down_the_middle(browser)
    assert [tip[:4] for tip in tips if tip][:4] == ["scen", "main", "tour", "naps"]


@not_sanitized
def test_the_flame_graph_searches_and_zooms(furrow, browser):
    browser.open(make_page(furrow, scenes.record(furrow)))

    def frames(expression):
        return dict(
            browser.each(".flame g", f"[it.getAttribute('name'), it.firstChild.getAttribute('{expression}')]")
        )

    for term in ("NAP", "/^n.p$/"):
        browser.type("#flame input", term)
        assert browser.texts("#flame .status")[0].startswith("2 frames")
        assert frames("fill")["nap"] != frames("fill")["tour"] == frames("fill")["main"]
    browser.type("#flame input", "(*[")
    assert browser.texts("#flame .status") == ["no hits"]

    assert float(frames("width")[scenes.ODD]) < 600
    browser.click(".flame g[name*=odd] rect")
    assert float(frames("width")[scenes.ODD]) > 1100
    browser.click("#flame .foot button")
    assert "void odd(void) { nap(20000); }" in browser.texts(".source .current")[0]
    browser.press("Escape")
    browser.click("#flame .group button:last-child")
    assert "forget" in frames("width")


@not_sanitized
def test_tables_sort_filter_and_lead_to_the_source_and_the_timeline(furrow, browser):
    browser.open(make_page(furrow, scenes.record(furrow)))
    names = "#functions tbody td:first-child"
    assert browser.texts(names)[0] == "nap"
    browser.click("#functions th:nth-child(3)")
    assert browser.texts(names)[:3] == ["leaf", "nap", "branch"]
    browser.click("#functions th:nth-child(3)")
    assert browser.texts(names)[-1] == "leaf"
    browser.type("#functions input", "bran")
    assert browser.texts(names) == ["branch"] == browser.texts("#functions figcaption .name")

    browser.click("#memory tbody td:first-child")
    assert browser.texts(".details .path")[0].endswith(f"scenes.c:{scenes.line_of('The leak')}")
    assert "malloc(77777)" in browser.texts(".source .current")[0]
    browser.click(".details .list button:nth-child(2)")
    assert browser.texts(".source .current")[0].endswith("forget();")
    browser.press("Escape")

    whole = span(browser)
    browser.type("#ranges input", "round")
    browser.click("#ranges tbody td:first-child")
    assert browser.texts(".details h3") == ["scenes:round"] and browser.each(
        ".details canvas", "it.width > 0"
    ) == [True]
    browser.click(".slowest button")
    assert span(browser) == span_around_slowest_round(browser, whole)
    browser.click("#functions tbody td:first-child")
    browser.click(".details .links button")
    assert span(browser) < 30e6 and browser.texts("#timeline .status")[0].startswith("10 hits")


@not_sanitized
def test_the_timeline_has_allocations_and_holds_without_calls(furrow, browser):
    browser.open(make_page(furrow, scenes.record(furrow, helpers=["--roctx", "--memory", "--locks"])))
    go_to(browser, "hold till")
    assert span(browser) >= 30e6 * 1.5
    go_to(browser, "forget")
    assert f"forgetscenes.c:{scenes.line_of('The leak')}What: an allocation" in "".join(
        tips_down_the_middle(browser)
    )


def test_hostile_names_stay_text(furrow, browser):
    trace = scenes.record(furrow).rename(furrow.folder / "<img src=x>\udcfe")
    page = make_page(furrow, trace)
    assert "<img" not in page.read_text()
    browser.open(page)
    assert HOSTILE in browser.texts("#ranges td") and scenes.ODD in browser.texts("#functions td")
    go_to(browser, "</script>")
    tips = "".join(tips_down_the_middle(browser))
    assert HOSTILE in tips and scenes.ODD in tips
    browser.mouse("Moved", *browser.middle(".flame g[name*=odd] rect"))
    assert browser.texts(".tooltip strong") == [scenes.ODD] and scenes.ODD in browser.texts(
        ".d3-flame-graph-label"
    )
    browser.type("#ranges input", "img")
    browser.click("#ranges tbody td")
    assert browser.texts(".details h3") == [HOSTILE]


def test_losses_come_first_and_both_themes_work(furrow, browser):
    trace = write(furrow.fresh("trace"), [packet([tick(1)]), packet([tick(5), tick(9)], 1, discarded=1200)])
    page = make_page(furrow, trace)
    assert "Apache License" in page.read_text() and "Leon Sorokin" in page.read_text()
    backgrounds = []
    for scheme in ("light", "dark"):
        browser.open(page, scheme)
        assert "1,200 events" in browser.texts("#summary > :first-child.loss")[0]
        backgrounds += browser.each("body", "getComputedStyle(it).backgroundColor")
    browser.click("header > button")
    assert browser.each("body", "getComputedStyle(it).backgroundColor") == backgrounds[:1] != backgrounds[1:]
    assert browser.texts("#events td")[:2] == ["mill:tick", "3"]


@pytest.mark.parametrize("events", [[], [tick(1)]])
def test_a_trace_of_next_to_nothing(furrow, browser, events):
    browser.open(make_page(furrow, write(furrow.fresh("trace"), [packet(events, begin=1000)])), width=400)
    assert browser.texts(".tile strong")[0] == str(len(events))


@not_sanitized
def test_many_calls_are_merged_but_a_slow_one_stays_and_zoom_gives_the_rest(furrow, browser):
    trace = scenes.record(furrow, "calls", 700_000)
    page = make_page(furrow, trace)
    assert page.stat().st_size < 10e6
    browser.open(page)
    go_to(browser, "nap")
    assert any(tip.startswith("nap") and "Duration" in tip for tip in tips_down_the_middle(browser))
    go_to(browser, "branch")
    browser.click("button[title='Zoom in']")
    while span(browser) > 100_000:
        browser.press("w")
    zoom = re.search(r"--zoom (\S+)", browser.texts(".advice .command")[0])[1]
    assert data_of(page)["timeline"]["resolution"] > 0
    closer = make_page(furrow, trace, "--zoom", zoom)
    assert data_of(closer)["timeline"]["resolution"] == 0
    stretch = shown(browser)
    browser.open(closer)
    assert shown(browser) == pytest.approx(stretch, abs=2)


def test_many_threads_and_names_fit(furrow, browser):
    page = make_page(furrow, scenes.record(furrow, "crowd", 50_000))
    assert page.stat().st_size < 10e6
    browser.open(page)
    notes = browser.texts("#timeline .foot")[0]
    assert "501 threads" in notes and "more than 64 deep" in notes and "names" in notes
    assert "of 50,000" in browser.texts("#ranges .foot")[0]
    browser.evaluate("document.querySelector('#timeline .scroller').scrollTop = 1e9")
    browser.settle()


@not_sanitized
def test_only_code_is_quoted_and_only_on_request(furrow):
    source = furrow.folder / "secret.txt"
    source.write_text("int main(void) { return 0; } // hidden\n")
    furrow.run("gcc", "-g", "-finstrument-functions", "-x", "c", source, "-o", "program")
    trace, _ = furrow.record("./program", options=["--functions"])
    assert [(each["path"], each["lines"]) for each in data_of(make_page(furrow, trace))["sources"]] == [
        (str(source), {})
    ]
    trace = scenes.record(furrow)
    assert "The leak" in make_page(furrow, trace).read_text()
    assert "The leak" not in make_page(furrow, trace, "--no-source").read_text()


def test_wrong_calls_and_failure_to_write(furrow):
    trace = write(furrow.fresh("trace"), [packet([tick(1), tick(2)])])
    assert "/dev/full: No space left" in furrow("report", "--html=/dev/full", trace, status=1).stderr
    for zoom in ("1", "2,1", "a,b", "nan,1", "5,6"):
        assert "--zoom" in furrow("report", "--html=x", "--zoom", zoom, trace, status=2).stderr
    assert "--html" in furrow("report", "--zoom=0,1", trace, status=2).stderr


def test_leaks_and_locks_say_their_host(furrow, browser):
    browser.open(make_page(furrow, fleet(furrow)))
    cells = browser.each("td", "it.textContent")
    assert {"mutex 0x50 in north: shop 10", "mutex 0x50 in south: shop 10", "2 processes"} <= set(cells)


@not_sanitized
def test_a_template_goes_by_its_name_and_its_caller_is_the_users(furrow, browser):
    trace, _ = furrow.record(furrow.build("waiting.cpp", "-O0", package=None), options=["--memory"])
    browser.open(make_page(furrow, trace))
    cells = browser.each("td", "it.textContent")
    assert cells[0:3:2] == ["forgetful", "main"]


@not_sanitized
def test_each_verdict_has_its_table(furrow):
    program = furrow.build("leaving.c", "-fno-optimize-sibling-calls", package=None)
    data = data_of(make_page(furrow, furrow.record(program, options=["--memory"])[0]))
    rows = {table["title"]: table["rows"] for table in data["tables"]}
    assert [len(rows[title]) for title in ("Leaks: lost", "Possibly lost", "Still reachable")] == [4, 1, 5]
    # The ring's other two blocks have the same stack, but are lost only indirectly.
    assert [len(row["leaked"]) for row in rows["Leaks: lost"]] == [1] * 4
    assert "Lost" in [flame["title"] for flame in data["flames"]]
