#include "cli/commands.hpp"
#include "cli/completers.hpp"
#include "cli/sessions/common.hpp"
#include "compat/xml/session_files.hpp"
#include "session/files/current.hpp"

namespace furrow::cli {

int run_save(Arguments arguments) {
    xml::SaveRequest request;
    std::optional<std::string> folder;
    bool all = false;
    Options options("save",
                    "Write each session's settings to a file SESSION.lttng, which LTTng can load too.",
                    "  furrow save web --output-path settings");
    options.operand("SESSION", request.session, "Default: all", completers::sessions);
    options.flag("-a,--all", all, "All sessions that 'list' shows");
    options.value("-o,--output-path", "DIR", folder, "Default: ~/.lttng/sessions");
    options.flag("-f,--force", request.replaces, "Replace files that exist");
    options.flag("--no-triggers", request.omits_triggers, "Leave your triggers out of the files");
    options.parse(arguments);
    if (all && request.session) throw UsageError("--all takes no session's name");
    if (folder) request.folder = xml::folder_of_url(*folder, "--output-path");

    print_diagnostics({.warnings = xml::save(request)});
    const std::string path = request.folder.value_or(xml::own_sessions_folder());
    invocation.output.add("save").set("path", path).add("session").set("name", request.session.value_or("*"));
    if (request.session) {
        say("Saved session {} in {}", *request.session, path);
    } else {
        say("Saved all sessions in {}", path);
    }
    return 0;
}

int run_load(Arguments arguments) {
    xml::LoadRequest request{.group = invocation.group};
    std::optional<std::string> path;
    std::optional<std::string> url;
    bool all = false;
    Options options("load",
                    "Create the sessions that 'save' or LTTng has written to files: all of them, or none.",
                    "  furrow save web && furrow destroy web && furrow load web\n"
                    "  furrow load -i saved/web.lttng web --override-name web2 --override-url web2");
    options.operand("SESSION", request.session, "Only this one, which becomes the current session");
    options.flag("-a,--all", all, "All that are found (default)");
    options.value("-i,--input-path", "PATH", path,
                  "A file or a folder; default: ~/.lttng/sessions, then /etc/lttng/sessions");
    options.flag("-f,--force", request.replaces, "Destroy sessions that have the same names");
    options.flag("--no-triggers", request.omits_triggers, "Do not add the triggers that the files hold");
    options.value("--override-name", "NAME", request.overrides.name, "Give SESSION this name");
    options.value("--override-url", "URL", url,
                  "Give the sessions this output: a folder, file://DIR or net://HOST");
    options.parse(arguments);
    if (all && request.session) throw UsageError("--all takes no session's name");
    if (path) request.path = xml::folder_of_url(*path, "--input-path");
    if (url) request.overrides.output = output_of_url(*url);

    request.is_native = !invocation.is_lttng();
    const xml::ReadSessions loaded = xml::load(request);
    print_diagnostics({.warnings = loaded.warnings});
    const xml::Element result = invocation.output.add("load");
    result.set("path", request.path.value_or(xml::own_sessions_folder()).string());
    result.add("session").set("name", request.session.value_or("*"));
    const xml::Element overrides = result.add("overrides");
    if (request.session) {
        session::set_current_session(loaded.sessions[0].name(), invocation.is_lttng());
        say("Loaded session {}", *request.session);
    } else if (!loaded.sessions.empty()) {
        say("Loaded all sessions");
    }
    if (request.overrides.name) {
        overrides.set("name", *request.overrides.name);
        say("Its name is {}", *request.overrides.name);
    }
    if (url) {
        overrides.set("url", *url);
        say("Its output is {}", *url);
    }
    return 0;
}

}  // namespace furrow::cli
