#include "compat/xml/session_files.hpp"

#include <algorithm>
#include <map>

#include "compat/xml/reader.hpp"
#include "os/host.hpp"
#include "text/printable.hpp"
#include "triggers/store.hpp"

namespace furrow::xml {
namespace {

namespace fs = std::filesystem;

constexpr const char* extension = ".lttng";
constexpr const char* system_folder = "/etc/lttng/sessions";
constexpr size_t largest_file = 64U << 20U;

/// Reads a file or a pipe, with a size limit in case the input never ends.
std::string read_limited(const fs::path& path) {
    const os::File file(path, O_RDONLY);
    std::string bytes;
    for (char block[65536];;) {
        const ssize_t size = TEMP_FAILURE_RETRY(read(file.descriptor(), block, sizeof block));
        if (size < 0) os::fail_to("read", path);
        if (size == 0) return bytes;
        bytes.append(block, static_cast<size_t>(size));
        if (bytes.size() > largest_file)
            throw Error(path.string() + ": the file is larger than 64 MiB", ErrorCode::invalid_file);
    }
}

std::vector<fs::path> files_at(const fs::path& path) {
    std::error_code error;
    if (!fs::is_directory(path, error)) return {path};
    std::vector<fs::path> files;
    for (const std::string& name : os::Directory(path).names()) {
        // On file systems without attributes, macOS keeps those of each file in another, named "._FILE".
        if (name.ends_with(extension) && !name.starts_with("._") && fs::is_regular_file(path / name, error))
            files.push_back(path / name);
    }
    return files;
}

/// Of two sessions with one name, that of the earlier path counts.
ReadSessions read_all(const std::vector<fs::path>& paths, const LoadRequest& request) {
    ReadSessions all;
    for (const fs::path& path : paths) {
        if (request.session && !all.sessions.empty()) break;
        std::map<std::string, fs::path> origins;
        for (const fs::path& file : files_at(path)) {
            ReadSessions read = read_sessions(file, read_limited(file), request.session, request.overrides);
            all.warnings.insert(all.warnings.end(), read.warnings.begin(), read.warnings.end());
            if (!request.omits_triggers) std::ranges::move(read.triggers, std::back_inserter(all.triggers));
            for (SavedSession& saved : read.sessions) {
                if (const auto [known, is_new] = origins.emplace(saved.name(), file); !is_new)
                    throw Error(file.string() + ": the session " + saved.name() + " is also in " +
                                    known->second.string(),
                                ErrorCode::invalid_file);
                saved.request.group = request.group;
                saved.request.is_native = request.is_native;
                if (std::ranges::find(all.sessions, saved.name(), &SavedSession::name) == all.sessions.end())
                    all.sessions.push_back(std::move(saved));
            }
        }
    }
    return all;
}

/// Leaves out those that exist, or come twice. Throws if two of one name differ.
std::vector<triggers::Trigger> missing_triggers(const std::vector<triggers::Trigger>& wanted) {
    std::vector<triggers::Trigger> all = wanted.empty() ? wanted : triggers::all_triggers();
    const auto existing = std::ssize(all);
    for (const triggers::Trigger& trigger : wanted) {
        const auto namesake = std::ranges::find(all, trigger.name, &triggers::Trigger::name);
        if (namesake == all.end()) {
            all.push_back(trigger);
        } else if (!namesake->does_the_same(trigger)) {
            throw Error("there are two different triggers named " + trigger.name +
                            "; remove one, or give --no-triggers",
                        ErrorCode::trigger_exists);
        }
    }
    return {all.begin() + existing, all.end()};
}

/// The triggers come first, so that they miss nothing of a session that starts.
ReadSessions restored(ReadSessions read, bool replaces) {
    std::vector<std::string> added;
    try {
        for (const triggers::Trigger& trigger : missing_triggers(read.triggers))
            added.push_back(triggers::add_trigger(trigger).name);
        std::ranges::move(restore(read.sessions, replaces), std::back_inserter(read.warnings));
    } catch (const Error&) {
        std::ranges::for_each(added, triggers::remove_trigger);
        throw;
    }
    return read;
}

constexpr const char* sessions_at_home = ".lttng/sessions";

}  // namespace

fs::path own_sessions_folder() { return fs::absolute(os::home_folder()) / sessions_at_home; }

fs::path folder_of_url(const std::string& url, const std::string& option) {
    const std::string path = relay::output_of_url(url);
    if (!path.starts_with('/')) throw UsageError(option + ": " + text::in_quotes(url) + " is no local path");
    return path;
}

std::vector<std::string> save(const SaveRequest& request) {
    std::map<std::string, std::string> files;
    std::vector<std::string> warnings;
    std::vector<triggers::Trigger> named =
        request.omits_triggers ? std::vector<triggers::Trigger>() : triggers::all_triggers();
    std::erase_if(named, std::mem_fn(&triggers::Trigger::is_anonymous));
    for (const session::SessionEntry& entry :
         request.session ? std::vector{session::find_session(request.session)} : session::list_sessions()) {
        SavedSession saved = SavedSession::of(control::Control(entry));
        if (request.omits_output) saved.set_output("");
        try {
            WrittenSession written = write_session(saved, named);
            // The user's own come first, and hide root's.
            files.emplace(entry.name + extension, std::move(written.text));
            warnings.insert(warnings.end(), written.warnings.begin(), written.warnings.end());
        } catch (const Error& error) {
            throw Error("cannot save the session " + entry.name + ": " + error.what());
        }
    }
    if (files.empty()) return {"there is no session to save"};
    const os::Directory folder = os::Directory::make(
        request.folder ? fs::absolute(*request.folder) : os::folder_to_write_at_home(sessions_at_home));
    for (const auto& [name, text] : files) {
        if (!request.replaces && folder.status(name))
            throw Error((folder.path() / name).string() + " exists already; --force replaces it",
                        ErrorCode::file_exists);
    }
    for (const auto& [name, text] : files) folder.replace(name, text, 0640);
    return warnings;
}

ReadSessions load(const LoadRequest& request) {
    if (request.overrides.name && !request.session)
        throw UsageError("--override-name needs a session's name");
    if (request.overrides.name) session::check_name(*request.overrides.name, "a session");
    std::vector<fs::path> paths{own_sessions_folder(), system_folder};
    const std::string where =
        request.path ? request.path->string() : paths[0].string() + " or " + system_folder;
    std::erase_if(paths, [](const fs::path& path) { return access(path.c_str(), F_OK) != 0; });
    ReadSessions read = read_all(request.path ? std::vector{*request.path} : paths, request);
    if (read.sessions.empty()) {
        if (request.session)
            throw Error("no session " + text::in_quotes(*request.session) + " is saved in " + where,
                        ErrorCode::not_saved);
        read.warnings.push_back("no session is saved in " + where);
    }
    return restored(std::move(read), request.replaces);
}

std::vector<fs::path> automatic_folders() {
    std::vector<fs::path> folders{own_sessions_folder() / "auto", fs::path(system_folder) / "auto"};
    std::erase_if(folders, [](const fs::path& folder) {
        struct stat status {};
        return stat(folder.c_str(), &status) != 0 || status.st_uid != geteuid();
    });
    return folders;
}

ReadSessions load_missing(const std::vector<fs::path>& paths) {
    ReadSessions read = read_all(paths, {});
    for (const session::SessionEntry& entry : session::list_sessions())
        std::erase_if(read.sessions,
                      [&](const SavedSession& saved) { return entry.is_own && saved.name() == entry.name; });
    return restored(std::move(read), false);
}

}  // namespace furrow::xml
