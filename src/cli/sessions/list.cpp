#include <algorithm>

#include "cli/commands.hpp"
#include "cli/sessions/common.hpp"
#include "cli/sessions/listings.hpp"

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

int list_programs(session::Domain domain, bool with_fields, bool as_json) {
    const control::Survey survey = control::survey_programs(domain);
    if (as_json) {
        print_json(survey, domain);
    } else if (domain != session::Domain::user) {
        print_loggers(survey, domain);
        xml::add_loggers(invocation.output, survey, domain);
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

/// What `list` and `status` have in common.
struct ListingOptions {
    SessionChoice choice;
    DomainChoice domains;
    Selection selection;
    bool as_json = false;

    void add_to(Options& options) {
        choice.add_operand(options);
        domains.add_to(options);
        options.value("-c,--channel", "CHANNEL", selection.channel, "Only this channel of the session",
                      choice.channels());
        options.value("--map-channel", "CHANNEL", selection.map_channel,
                      "Only this map channel of the session");
        options.choice("--mem-usage", "MODE", memory_, {"total", "compact", "full"},
                       "A channel's memory in total (default), for each user or process (compact), or for "
                       "each CPU (full)");
        options.choice("--style", "STYLE", style_, {"breathe", "compact"},
                       "breathe (default), or compact: no empty lines");
        options.flag("--no-truncate", keeps_lines_, "Print whole lines, as Furrow always does");
        options.flag("--json", as_json, "As JSON");
    }

    void settle() {
        check_format(as_json);
        if (as_json && (selection.channel || selection.map_channel || selection.only_domains))
            throw UsageError("--json always gives the whole session");
        selection.domains = domains.named();
        selection.memory = static_cast<Selection::Memory>(memory_.value_or(0));
        invocation.is_compact = style_ == 1U;
    }

    int show() const {
        const SessionView view = SessionView::of(choice.find());
        if (selection.channel && view.definition.find_channel(*selection.channel) == nullptr)
            throw Error("the session has no channel '" + *selection.channel + "'");
        if (selection.map_channel && std::ranges::count(view.definition.map_channels, *selection.map_channel,
                                                        &session::MapChannel::name) == 0)
            throw Error("the session has no map channel '" + *selection.map_channel + "'");
        return show_session(view, selection, as_json);
    }

private:
    std::optional<size_t> memory_;
    std::optional<size_t> style_;
    bool keeps_lines_ = false;
};

}  // namespace

SessionView SessionView::of(const session::SessionEntry& entry) {
    control::Control control(entry);
    control::Reply report = control.report();
    return {entry,
            control.settings(),
            control.definition(),
            std::move(report),
            control.is_recording(),
            control.collector_id(),
            control::measure_buffers(control.folder())};
}

int run_status(Arguments arguments) {
    ListingOptions listing;
    Options options("status",
                    "Show a session, what it has recorded and lost, and which of its rules match nothing.",
                    "  furrow status\n  furrow status web --json");
    listing.add_to(options);
    options.parse(arguments);
    listing.settle();
    return listing.show();
}

int run_list(Arguments arguments) {
    ListingOptions listing;
    bool with_fields = false;
    Options options("list",
                    "List the sessions, or one of them; with -u, the running programs and their events; with "
                    "another domain, those that log there.",
                    "  furrow list\n  furrow list -u --fields");
    listing.add_to(options);
    options.flag("-f,--fields", with_fields, "The programs' events with their fields");
    options.flag("-d,--domain", listing.selection.only_domains, "Only the session's domains");
    options.parse(arguments);
    listing.settle();
    const Selection& selection = listing.selection;
    if (with_fields && !selection.takes(session::Domain::user))
        throw UsageError("--fields is for --userspace");
    if (listing.choice.is_named()) return listing.show();
    if (selection.channel || selection.map_channel || selection.only_domains)
        throw UsageError("--channel, --map-channel and --domain need a session's name");
    if (selection.domains.empty() && !with_fields) return list_sessions(listing.as_json);
    if (listing.as_json || invocation.is_for_machine || selection.domains.empty())
        return list_programs(listing.domains.only(), with_fields, listing.as_json);
    for (const session::Domain domain : selection.domains) list_programs(domain, with_fields, false);
    return 0;
}

}  // namespace furrow::cli
