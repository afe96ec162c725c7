#include <algorithm>

#include "cli/commands.hpp"
#include "cli/completers.hpp"
#include "cli/json.hpp"
#include "cli/messages.hpp"
#include "doctor/checks.hpp"
#include "text/quantity.hpp"

namespace furrow::cli {
namespace {

constexpr const char* verdict_names[] = {"ok", "warning", "problem"};

void print_checks(const doctor::Checks& checks) {
    for (const doctor::Check& check : checks) {
        say("{:<9}{}: {}", verdict_names[check.verdict], check.topic, check.finding);
        if (!check.advice.empty()) say("{:<9}-> {}", "", check.advice);
    }
}

void write_check(io::JsonWriter& json, const doctor::Check& check) {
    json.member("topic", check.topic);
    json.member("verdict", verdict_names[check.verdict]);
    json.member("finding", check.finding);
    json.member_or_null("advice", check.advice);
}

}  // namespace

int run_doctor(Arguments arguments) {
    std::optional<std::string> program;
    std::optional<std::string> process;
    bool as_json = false;
    Options options(
        "doctor",
        "Explain an empty trace or a slow path: check the run directory, space, restartable sequences, "
        "the clock, the sessions and the running programs. The exit status is 1 if there is a problem.",
        "  furrow doctor\n  furrow doctor ./server\n  furrow doctor --pid \"$(pidof -s server)\"");
    options.operand("PROGRAM", program, "Also tell which tracer this program would load; it is not run");
    options.value("-p,--pid", "PID", process, "Tell whether sessions can reach this process",
                  completers::processes);
    options.flag("--json", as_json, "Print JSON");
    options.parse(arguments);
    std::optional<pid_t> only;
    if (process) only = static_cast<pid_t>(text::parse_count(*process, "--pid", INT32_MAX));

    doctor::Checks checks;
    doctor::check_installation(checks);
    if (doctor::check_machine(checks)) {
        doctor::check_sessions(checks);
        doctor::check_triggers(checks);
        doctor::check_processes(checks, only);
    }
    if (!only) doctor::check_latest_recording(checks);
    if (program) doctor::check_program(checks, *program);
    as_json ? print_json_list("checks", checks, write_check) : print_checks(checks);
    return std::ranges::count(checks, doctor::Check::problem, &doctor::Check::verdict) == 0 ? 0 : 1;
}

}  // namespace furrow::cli
