#include <algorithm>

#include "cli/commands.hpp"
#include "cli/sessions/common.hpp"
#include "cli/sessions/listings.hpp"
#include "session/model/python.hpp"

namespace furrow::cli {
namespace {

void check_format(bool as_json) {
    if (as_json && invocation.is_for_machine) throw UsageError("--mi and --json exclude each other");
}

int show_session(const SessionView& view, const Selection& selection, bool as_json) {
    if (as_json) {
        print_json(view);
        return 0;
    }
    print_session(view, selection);
    add_whole_session(invocation.output.add("sessions"), view, selection);
    if (!selection.only_domains) print_diagnostics(view.report.diagnostics);
    return 0;
}

int list_programs(bool only_python, bool with_fields, bool as_json) {
    control::Survey survey = control::survey_programs();
    const auto is_log_record = [](const collector::Catalog::Event& event) {
        return event.layout.event_class.name == session::python_event_name;
    };
    if (only_python) {
        std::erase_if(survey.programs, [&](const collector::Catalog& program) {
            return std::ranges::none_of(program.events(), is_log_record);
        });
    }
    if (as_json) {
        print_json(survey);
    } else if (only_python) {
        print_python_programs(survey);
        xml::add_python_programs(invocation.output, survey);
    } else {
        print_programs(survey, with_fields);
        xml::add_programs(invocation.output, survey, with_fields);
    }
    return print_diagnostics({.warnings = survey.warnings});
}

int list_sessions(bool as_json) {
    std::vector<SessionView> views;
    int status = 0;
    for (const session::SessionEntry& entry : session::list_sessions()) {
        try {
            views.push_back(SessionView::of(entry));
        } catch (const Error& error) {
            // One that was destroyed meanwhile is no mistake.
            if (std::error_code ignored; !std::filesystem::is_symlink(entry.path(), ignored) &&
                                         !std::filesystem::exists(entry.path(), ignored))
                continue;
            print_error("session " + entry.name + ": " + error.what());
            status = 1;
        }
    }
    as_json ? print_json(views) : print_session_list(views);
    const xml::Element sessions = invocation.output.add("sessions");
    for (const SessionView& view : views)
        xml::add_session(sessions, view.entry.name, view.settings, view.is_recording);
    return status;
}

}  // namespace

SessionView SessionView::of(const session::SessionEntry& entry) {
    control::Control control(entry);
    control::Reply report = control.report();
    return {entry,
            control.settings(),
            control.definition(),
            std::move(report),
            control.is_recording(),
            control.collector_id()};
}

int run_status(Arguments arguments) {
    SessionChoice choice;
    bool as_json = false;
    Options options("status",
                    "Show a session, what it has recorded and lost, and which of its rules match nothing.",
                    "  furrow status\n  furrow status web --json");
    choice.add_operand(options);
    options.flag("--json", as_json, "As JSON");
    options.parse(arguments);
    check_format(as_json);
    return show_session(SessionView::of(choice.find()), {}, as_json);
}

int run_list(Arguments arguments) {
    SessionChoice choice;
    std::optional<std::string> channel;
    DomainChoice domain;
    bool with_fields = false;
    bool lists_domains = false;
    bool as_json = false;
    Options options("list",
                    "List the sessions, or one of them; with -u, the running programs and their events; with "
                    "-p, those that log from Python.",
                    "  furrow list\n  furrow list -u --fields");
    choice.add_operand(options);
    domain.add_to(options);
    options.flag("-f,--fields", with_fields, "The programs' events with their fields");
    options.value("-c,--channel", "CHANNEL", channel, "Only this channel of the session", choice.channels());
    options.flag("-d,--domain", lists_domains, "Only the session's domains");
    options.flag("--json", as_json, "As JSON");
    options.parse(arguments);
    check_format(as_json);
    const bool is_python = domain.is_python();
    if (is_python && with_fields) throw UsageError("--fields is for --userspace");
    if (as_json && (channel || lists_domains)) throw UsageError("--json always gives the whole session");

    if (choice.is_named()) {
        const SessionView view = SessionView::of(choice.find());
        if (channel && view.definition.find_channel(*channel) == nullptr)
            throw Error("the session has no channel '" + *channel + "'");
        return show_session(view, {channel, !is_python, !domain.names_user_space(), lists_domains}, as_json);
    }
    if (channel || lists_domains) throw UsageError("--channel and --domain need a session's name");
    if (!domain.names_user_space() && !is_python && !with_fields) return list_sessions(as_json);
    return list_programs(is_python, with_fields, as_json);
}

}  // namespace furrow::cli
