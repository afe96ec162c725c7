"""The panel says what is true of the very thing that was clicked."""

import json

import pytest

import scenes
from harness import PROGRAMS, not_sanitized
from pages import click_button, click_middle_of, data_of, facts, fields, make_page
from pages import open_details, point_of, shown
from scripted_traces import Script
from test_hosts import fleet

ETIMEDOUT = 110


def record_clicked(furrow):
    flags = "-finstrument-functions", "-finstrument-functions-exclude-file-list=include/furrow"
    program = furrow.build("clicked.c", *flags, package="furrow")
    return furrow.record(program, options=["--functions", "--memory", "--locks"])[0]


def source_line(comment):
    return next(line for line in (PROGRAMS / "clicked.c").read_text().splitlines() if comment in line)


def open_script(furrow, browser, script, *options):
    page = make_page(furrow, script.write(furrow.fresh("trace")), *options)
    browser.open(page)
    return page


def run_offered(furrow, browser, start, *words):
    """Runs the panel's command in another folder."""
    command = next(text for text in browser.texts(".details .command") if text.startswith(start))
    elsewhere = furrow.fresh("elsewhere")
    elsewhere.mkdir()
    return elsewhere, furrow.run("bash", "-c", f'cd "$0" && {command} "$@"', elsewhere, *words).stdout


def viewed(furrow, browser):
    return [
        json.loads(line)
        for line in run_offered(furrow, browser, "furrow view", "--format=jsonl")[1].splitlines()
    ]


def test_each_range_has_its_own_fields_from_both_ends(furrow, browser):
    script = Script()
    for number in range(30):
        script.add(
            1000 * number, "shop:order_begin", id=number, a=1, b=2, c=3, d=4, who="x" * 300, note="y\nz"
        )
        script.add(1000 * number + 500 + 10 * number, "shop:order_end", status=200 + number)
    open_script(furrow, browser, script)
    for number in (2, 29, 11):
        open_details(browser, *point_of(browser, 1000 * number + 250, 0))
        assert fields(browser) == {
            **{"id": str(number), "a": "1", "b": "2", "c": "3", "d": "4"},
            **{"who": f'"{"x" * 300}"', "note": '"y\nz"', "status": str(200 + number)},
        }
        assert browser.texts(".details .slowest") == []
    click_button(browser, "All of this name")
    assert browser.texts(".slowest .fields")[0].startswith(
        f'id = 29, a = 1, b = 2, c = 3, d = 4, who = "{"x" * 300}"'
    )


def test_an_events_fields_are_shown_as_they_were_declared(furrow, browser):
    browser.open(make_page(furrow, furrow.record(furrow.build("kinds.c", "kinds_provider.c"))[0]))
    browser.type("#events input", "kinds:numbers")
    browser.click("#events tbody td")
    click_button(browser, "Find in the timeline")
    assert fields(browser) == {
        "narrow": "4",
        "hex": "0xA",
        "port": "-10",
        "single": "2.5",
        "size": "ten (10)",
    }
    browser.type("#timeline input", "kinds:runs")
    browser.press("Enter")
    assert fields(browser) == {
        **{"fixed": "[1, 32]", "varying": "[0x1, 0x20]"},
        **{"head": '"hel"', "piece": '"he"', "whole": '"hello"'},
    }


def test_a_huge_field_says_that_it_is_cut_and_spares_the_next(furrow, browser):
    script = Script()
    script.add(0, "a:start")
    script.add(500, "a:large", text="<b>" * 100_000, real=0.1234567891234, values=list(range(3)))
    script.add(1000, "a:stop")
    open_script(furrow, browser, script)
    click_middle_of(browser, "a:large")
    shown_fields = fields(browser)
    assert shown_fields.pop("text").endswith("… (too long for the page)")
    assert shown_fields == {"real": "0.1234567891234", "values": "[0, 1, 2]"}


def test_when_fields_do_not_all_fit_the_slow_and_the_rare_keep_theirs(furrow, browser):
    script = Script()
    for number in range(4000):
        script.add(1000 * number, "a:job_begin", id=number, text=f"{number:04}" * 1000)
        script.add(1000 * number + (900 if number == 3333 else 100), "a:job_end")
    script.add(4_000_000, "a:rare", reason="full")
    script.add(5_000_000, "a:stop")
    assert open_script(furrow, browser, script).stat().st_size < 10e6
    click_middle_of(browser, "a:job")
    assert fields(browser)["id"] == "3333"
    browser.type("#timeline input", "a:rare")
    browser.press("Enter")
    assert fields(browser) == {"reason": '"full"'}

    browser.type("#timeline input", "a:job")
    browser.press("Enter", shift=True)
    assert fields(browser) == {} and "no room for its fields" in browser.texts(".details .status")[0]
    browser.open(run_offered(furrow, browser, "furrow report")[0] / "detail.html")
    open_details(browser, *point_of(browser, 3_999_050, 0))
    assert fields(browser)["id"] == "3999"


def test_ranges_that_overlap_have_rows_of_their_own(furrow, browser):
    script = Script()
    for number in range(100):
        script.add(10 * number, "a:ask", id=number)
    for number in range(100):
        script.add(2000 + 10 * number, "a:answer", id=number, vtid=11 if number == 1 else 10)
    script.add(3000, "a:ask", id=100, vtid=12)
    script.add(3500, "a:stop")
    open_script(furrow, browser, script, "--pair=a:ask,a:answer,id")
    assert "Left out" not in browser.texts("#timeline .foot")[0]
    for number in (2, 0, 1):
        open_details(browser, *point_of(browser, 1500, number))
        assert (fields(browser)["id"], facts(browser)["Duration"]) == (str(number), "2.00 µs")
    assert facts(browser)["Ended by"] == "thread 11"
    assert [each["context"]["vtid"] for each in viewed(furrow, browser)][-2:] == [10, 11]
    browser.type("#timeline input", "a:ask")
    browser.press("Enter", shift=True)
    assert facts(browser)["Duration"].startswith("unknown")


@not_sanitized
def test_a_leak_leads_to_the_block_that_leaked(furrow, browser):
    trace = record_clicked(furrow)
    browser.open(make_page(furrow, trace))
    browser.click("#memory tbody td")
    assert facts(browser)["Bytes"] == "1.2 KiB" and "1.2 KiB" in furrow("report", "memory", trace).stdout
    click_button(browser, "Find in the timeline")
    leak = facts(browser)
    assert (leak["What"], leak["Size"]) == ("an allocation that was never freed", "1.2 KiB (1,280 bytes)")
    assert [each["fields"]["size"] for each in viewed(furrow, browser)] == [1280]
    assert browser.texts("#timeline .status")[0].startswith("1 hit ")

    browser.press("Escape")
    click_button(browser, "Never freed", "#flame")
    browser.click(".flame g[name=main] rect")
    browser.click("#flame .foot button")
    click_button(browser, "Find in the timeline")
    assert facts(browser) == leak

    browser.click("#memory .card:nth-child(2) tbody td")
    click_button(browser, "Find in the timeline")
    assert facts(browser)["Size"] == "10.7 KiB (11,001 bytes)"
    browser.type("#functions input", "fetch")
    browser.click("#functions tbody td")
    click_button(browser, "Find in the timeline")
    assert "Duration" in facts(browser) and browser.texts("#timeline .status")[0].startswith("12 hits")


@not_sanitized
def test_every_leak_leads_to_its_own_blocks_whatever_the_library_did(furrow):
    (furrow.folder / "leaks.c").write_text(
        "#include <regex.h>\n"
        'int main(void) { regex_t pattern; return regcomp(&pattern, "a(b|c)*[d-f]+", REG_EXTENDED); }\n'
    )
    furrow.run("gcc", "-g", "leaks.c", "-o", "leaks")
    tables = data_of(make_page(furrow, furrow.record("./leaks", options=["--memory"])[0]))["tables"]
    for table, key in zip(tables, ["leaked", "held"]):
        assert table["rows"]
        for row in table["rows"]:
            total, count = row["cells"][3:5]
            assert len(row[key]) == min(count, 10) and sum(size for _, size, _ in row[key]) <= total


def test_a_leak_is_found_among_merged_allocations(furrow, browser):
    script = Script()
    for number in range(600_000):
        script.malloc(2 * number, 0x10 if number != 300_000 else 0x20, 8 if number != 300_000 else 5)
        script.free(2 * number + 1, 0x10)
    open_script(furrow, browser, script)
    browser.click("#memory tbody td")
    click_button(browser, "Find in the timeline")
    assert facts(browser)["Size"] == "5 B" and sum(shown(browser)) / 2 == pytest.approx(600_000, abs=1)
    assert browser.texts(".details p.status") == []


@pytest.mark.parametrize(
    "size", [1023, 1024, 1280, 1792, 77777, 2**20 - 1, 150 * 2**20 + 2**19, 2**52]
)
def test_bytes_are_rounded_as_the_command_does(furrow, browser, size):
    script = Script()
    script.malloc(0, 0x10, size)
    trace = script.write(furrow.fresh("trace"))
    browser.open(make_page(furrow, trace))
    assert f" {browser.texts('.tile strong')[1]} " in furrow("report", "memory", trace).stdout.replace(
        "\n", " "
    )


@pytest.mark.parametrize("length", [999, 1125, 9995, 12250, 100500, 999_500, 1_375_000])
def test_durations_are_rounded_as_the_command_does(furrow, browser, length):
    script = Script()
    script.add(0, "a:job_begin")
    script.add(length, "a:job_end")
    trace = script.write(furrow.fresh("trace"))
    browser.open(make_page(furrow, trace))
    assert f" {browser.texts('#ranges td')[2]} " in furrow("report", "ranges", trace).stdout


@not_sanitized
def test_a_wait_names_the_holder_and_both_call_sites(furrow, browser):
    browser.open(make_page(furrow, record_clicked(furrow)))
    click_middle_of(browser, "wait for till")
    wait = facts(browser)
    assert browser.texts(".site .name") == ["pay", "hoard"]
    waiting, holding = browser.texts(".site .current")
    assert waiting.endswith(source_line("The waiter's call")) and holding.endswith(
        source_line("The holder's call")
    )
    click_button(browser, "Go to the hold")
    assert browser.texts(".details h3") == ["hold till"]
    assert facts(browser)["Thread"] == wait["Held by"] != wait["Thread"]

    browser.click("#locks tbody td")
    click_button(browser, "Find in the timeline")
    assert browser.texts(".details h3")[0].endswith(" till")


def test_the_holder_is_who_held_longest_even_if_the_wait_fails_or_never_ends(furrow, browser):
    script = Script()
    script.add(0, "a:start")
    script.mutex(0, "lock_acq", 0xA, vtid=11)
    script.mutex(10_000, "lock_req", 0xA)
    for thread, time in [(11, 20_000), (12, 80_000), (13, 90_000)]:
        script.mutex(time, "unlock", 0xA, vtid=thread)
        script.mutex(time + 1, "lock_acq", 0xA, vtid=10 if thread == 13 else thread + 1)
    script.mutex(100_000, "lock_acq", 0xB, vtid=14)
    script.mutex(110_000, "lock_req", 0xB)
    script.mutex(150_000, "lock_acq", 0xB, ETIMEDOUT)
    script.mutex(160_000, "unlock", 0xB, vtid=14)
    script.mutex(170_000, "lock_acq", 0xB, vtid=15)
    script.mutex(180_000, "lock_req", 0xB)
    script.add(250_000, "a:stop", vtid=15)
    open_script(furrow, browser, script)
    for time, holder, duration in [
        (50_000, 12, "80.0 µs"),
        (130_000, 14, "gave up"),
        (200_000, 15, "unknown"),
    ]:
        open_details(browser, *point_of(browser, time, 0))
        assert facts(browser)["Held by"] == f"thread {holder}" and duration in facts(browser)["Duration"]
    assert facts(browser)["Held for"] == "70.0 µs of this wait"


@not_sanitized
def test_coroutines_other_locks_and_mapped_memory(furrow, browser):
    browser.open(make_page(furrow, scenes.record_interleaved(furrow)))
    assert {"Mapped beside the heap", "Resident, without shared memory"} <= set(
        browser.texts(".chart h3")
    )
    assert (
        dict(zip(browser.texts(".tile > :first-child"), browser.texts(".tile strong")))["Peak mapped"]
        == "32 MiB"
    )
    assert any("make_arena" in text for text in browser.texts("#memory td"))

    click_middle_of(browser, "interleaved:request")
    middle = sum(shown(browser)) / 2
    for row in range(3):
        open_details(browser, *point_of(browser, middle, row))
        assert fields(browser) == {"id": str(row)} and ("Ended by" in facts(browser)) == (row == 1)
    assert [each["name"] for each in viewed(furrow, browser)].count("interleaved:request_begin") == 1

    browser.click("#locks tbody td")
    assert facts(browser)["Kind"] == "rwlock"
    click_button(browser, "Find in the timeline")
    assert [name.split("::")[-1] for name in browser.texts(".site .name")] == ["audit()", "amend()"]
    browser.click("#locks .card:nth-last-child(2) tbody td")
    assert facts(browser)["Timed out"] == "1"
    click_button(browser, "Find in the timeline")
    assert browser.texts(".details h3")[0].startswith("sleep on ") and "Held by" not in facts(browser)


def test_the_heap_of_a_process_that_has_ended_is_gone(furrow, browser):
    script = Script()
    script.malloc(0, 0x10, 900, vpid=10)
    script.add(10, "furrow_process:end", vpid=10)
    script.malloc(20, 0x10, 600, vpid=11)
    script.malloc(30, 0x20, 400, vpid=11)
    script.free(40, 0x10, vpid=11)
    data = data_of(open_script(furrow, browser, script))
    assert [line["values"] for line in data["charts"][0]["series"]] == [[900, 0], [600, 1000, 400]]
    (row,) = next(table for table in data["tables"] if table["title"] == "Held at the peak")["rows"]
    assert [size for _, size, _ in row["held"]] == [600, 400]


def test_a_range_without_its_begin_is_described_from_its_end(furrow, browser):
    script = Script()
    script.add(0, "a:job_begin")
    script.add(100, "a:job_end", duration_ns=100)
    script.add(500, "a:job_end", duration_ns=9000)
    open_script(furrow, browser, script)
    browser.click("#ranges tbody td")
    browser.click(".slowest button")
    assert (
        fields(browser) == {"duration_ns": "9000"}
        and "lacks its begin" in browser.texts(".details .status")[0]
    )
    assert viewed(furrow, browser)[-1]["fields"] == {"duration_ns": 9000}


def test_each_ros_callback_has_a_row_with_its_symbol(furrow, browser):
    script = Script()
    for pid in (10, 20):
        for name, values in [
            ("rcl_node_init", dict(node_handle=1, node_name=f"arm{pid}", namespace="/robot")),
            ("rcl_subscription_init", dict(subscription_handle=2, node_handle=1, topic_name="/scan")),
            ("rclcpp_subscription_init", dict(subscription_handle=2, subscription=3)),
            ("rclcpp_subscription_callback_added", dict(subscription=3, callback=4)),
            ("rclcpp_callback_register", dict(callback=4, symbol="Arm::on_scan(Scan const&)")),
            ("rcl_timer_init", dict(timer_handle=5, period=5_000_000)),
            ("rclcpp_timer_callback_added", dict(timer_handle=5, callback=6)),
            ("rclcpp_callback_register", dict(callback=6, symbol="Arm::tick()")),
            ("rclcpp_timer_link_node", dict(timer_handle=5, node_handle=1)),
        ]:
            script.add(0, f"ros2:{name}", vpid=pid, **values)
    calls = [(10, 4, 400), (10, 4, 500), (20, 4, 700), (10, 6, 300), (20, 0x99, 200), (10, 6, 100)]
    for number, (pid, callback, length) in enumerate(calls, 1):
        if number == len(calls):
            script.add(1000 * number, "ros2:rclcpp_callback_register", callback=6, symbol="Arm::later()")
        script.add(1000 * number, "ros2:callback_start", vpid=pid, callback=callback)
        script.add(1000 * number + length, "ros2:callback_end", vpid=pid, callback=callback)
    open_script(furrow, browser, script)
    rows = browser.each("#ranges .card:first-child tbody tr", "[...it.cells].map(cell => cell.textContent)")
    assert [[row[column] for column in (0, 1, 2, 4, 5)] for row in rows] == [
        ["Arm::on_scan(Scan const&)", "/robot/arm10", "topic /scan", "2", "900 ns"],
        ["Arm::on_scan(Scan const&)", "/robot/arm20", "topic /scan", "1", "700 ns"],
        ["Arm::tick()", "/robot/arm10", "timer 5.00 ms", "1", "300 ns"],
        ["callback 0x99", "", "", "1", "200 ns"],
        ["Arm::later()", "", "", "1", "100 ns"],
    ]
    browser.click("#ranges tbody td")
    click_button(browser, "Find in the timeline")
    assert facts(browser)["Duration"] == "500 ns" and browser.texts("#timeline .status")[0].startswith(
        "2 hits"
    )
    browser.type("#timeline input", "ros2:callback")
    assert browser.texts("#timeline .status")[0].startswith("6 hits")


@pytest.mark.parametrize("folder", ["plain", "-it's $(false) <b>", "line\nand \udcfe'"])
def test_the_view_command_picks_the_thread_and_works_from_any_folder(furrow, browser, folder):
    script = Script()
    script.add(0, "a:job_begin")
    script.add(300, "a:other", vtid=11)
    script.add(1000, "a:job_end")
    script.write(furrow.folder / folder)
    browser.open(make_page(furrow, f"./{folder}"))
    click_middle_of(browser, "a:job")
    assert [each["name"] for each in viewed(furrow, browser)] == ["a:job_begin", "a:job_end"]


def test_the_view_command_picks_the_host(furrow, browser):
    browser.open(make_page(furrow, fleet(furrow)))
    browser.click("#memory tbody td")
    click_button(browser, "Find in the timeline")
    assert "/north/" in browser.texts(".details .command")[0] and len(viewed(furrow, browser)) == 1
