#include <algorithm>

#include "cli/commands.hpp"
#include "cli/sessions/common.hpp"
#include "cli/sessions/listings.hpp"

namespace furrow::cli {
namespace {

int show_session(const SessionView& view, const std::optional<std::string>& channel, bool as_json) {
    if (as_json) {
        print_json(view);
    } else {
        print_session(view, channel);
        print_findings(view.report.findings);
    }
    return 0;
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
    return status;
}

}  // namespace

SessionView SessionView::of(const session::SessionEntry& entry) {
    session::Control control(entry);
    session::Reply report = control.report();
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
                    "Show a session, what it has recorded and lost, and which of its rules match nothing.");
    choice.add_operand(options);
    options.flag("--json", as_json, "As JSON");
    options.parse(arguments);
    return show_session(SessionView::of(choice.find()), std::nullopt, as_json);
}

int run_list(Arguments arguments) {
    SessionChoice choice;
    std::optional<std::string> channel;
    bool lists_programs = false;
    bool with_fields = false;
    bool lists_domains = false;
    bool as_json = false;
    Options options("list",
                    "List the sessions, or one of them; with -u, the running programs and their events.",
                    "  furrow list\n  furrow list -u --fields");
    choice.add_operand(options);
    add_domain_options(options, lists_programs);
    options.refuse("-p", "Furrow has no agent for that logging framework");
    options.flag("-f,--fields", with_fields, "The programs' events with their fields");
    options.value("-c,--channel", "CHANNEL", channel, "Only this channel of the session");
    options.flag("-d,--domain", lists_domains, "Only the session's domains");
    options.flag("--json", as_json, "As JSON");
    options.parse(arguments);
    if (as_json && (channel || lists_domains)) throw UsageError("--json always gives the whole session");

    if (choice.is_named()) {
        const SessionView view = SessionView::of(choice.find());
        const auto& channels = view.definition.channels;
        if (channel && std::ranges::find(channels, *channel, &session::Channel::name) == channels.end())
            throw Error("the session has no channel '" + *channel + "'");
        if (!lists_domains) return show_session(view, channel, as_json);
        print_domains(view);
        return 0;
    }
    if (channel || lists_domains) throw UsageError("--channel and --domain need a session's name");
    if (!lists_programs && !with_fields) return list_sessions(as_json);
    const session::Survey survey = session::survey_programs();
    as_json ? print_json(survey) : print_programs(survey, with_fields);
    return print_findings({.warnings = survey.warnings});
}

}  // namespace furrow::cli
