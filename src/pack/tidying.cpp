#include "pack/tidying.hpp"

#include <map>
#include <thread>

#include "control/archives.hpp"
#include "ctf/reader/catalog.hpp"
#include "os/error.hpp"
#include "pack/packing.hpp"

namespace furrow::pack {
namespace {

using SteadyClock = std::chrono::steady_clock;

/// For how long a chunk's folder outlasts its packing while someone reads the session's output.
constexpr std::chrono::seconds grace{60};
constexpr std::chrono::milliseconds polling_interval{200};

/// Whether the folder has a trace, and no file that pack() would leave out.
bool holds_only_traces(const std::filesystem::path& folder) {
    size_t count = 0;
    std::error_code error;
    for (std::filesystem::recursive_directory_iterator each(folder, error), end; !error && each != end;
         each.increment(error))
        count += is_directory(each->symlink_status()) ? 0 : 1;
    return !error && count != 0 && ctf::Catalog({folder}, [](const ctf::Notice&) {}).files().size() == count;
}

}  // namespace

bool tidy_archives(const std::filesystem::path& folder, session::ArchivePolicy policy,
                   ctf::Messages messages) {
    const os::Directory archives = os::Directory::make(folder);
    const os::File lock = archives.lock();
    const os::File output(folder.parent_path(), O_RDONLY | O_DIRECTORY);
    std::set<std::string> unpackable;
    // The folders that have been packed, and when.
    std::map<std::string, SteadyClock::time_point> spent;
    bool has_failed = false;
    for (;;) {
        std::erase_if(spent, [&](const auto& entry) {
            if (output.is_marked_as_read() && SteadyClock::now() - entry.second < grace) return false;
            control::retire(archives, entry.first);
            return true;
        });
        control::retire_old_chunks(archives, policy, unpackable);
        control::delete_retired_chunks(archives);
        std::vector<std::string> names =
            policy.packs ? control::unpacked_chunks(archives) : std::vector<std::string>();
        std::erase_if(names, [&](const std::string& name) {
            return unpackable.contains(name) || spent.contains(name);
        });
        if (names.empty() && spent.empty()) return !has_failed;
        if (names.empty()) {
            std::this_thread::sleep_for(polling_interval);
            continue;
        }
        const std::string& name = names[0];
        const std::string packed = name + std::string(ctf::packed::extension);
        try {
            if (!holds_only_traces(folder / name)) {
                unpackable.insert(name);
                continue;
            }
            // What a tidier that was killed has left, or a link that would lead the file elsewhere.
            archives.remove(packed);
            pack({{folder / name}, {}, folder / packed}, messages);
            spent[name] = SteadyClock::now();
        } catch (const std::runtime_error&) {
            unpackable.insert(name);
            // Unless it has been retired or moved away meanwhile.
            has_failed |= archives.status(name).has_value();
        }
    }
}

}  // namespace furrow::pack
