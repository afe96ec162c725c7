#include "pack/unpacking.hpp"

#include <set>

#include "ctf/packed/archive.hpp"
#include "io/progress.hpp"
#include "os/error.hpp"
#include "os/pending_path.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::pack {

namespace fs = std::filesystem;

uint64_t unpack(const fs::path& archive_path, const fs::path& folder) {
    if (std::error_code ignored; is_directory(archive_path, ignored))
        throw Error(text::printable(archive_path.string()) + " is a folder, not a packed trace");
    const ctf::packed::Archive archive(archive_path);
    os::require_free_folder(folder);

    std::set<fs::path> folders;
    uint64_t total = 0;
    for (const ctf::packed::Member& member : archive.members()) {
        total += member.size;
        for (fs::path outer = fs::path(member.name).parent_path();
             !outer.empty() && folders.insert(outer).second;)
            outer = outer.parent_path();
        if (folders.size() > ctf::packed::max_members)
            throw Error(text::printable(archive_path.string()) + " has more than the limit of " +
                        text::count_of(ctf::packed::max_members, "folder"));
    }
    std::vector<fs::path> contents(folders.begin(), folders.end());
    for (const ctf::packed::Member& member : archive.members()) contents.emplace_back(member.name);

    // All is made anew, in a folder of our own, so no link can lead a name elsewhere.
    os::PendingPath pending(folder, contents);
    pending.create_folder();
    if (const uint64_t available = space(pending.path()).available; total > available)
        throw Error("the trace takes " + text::format_size(total) + ", and only " +
                    text::format_size(available) + " are free for " + text::printable(folder.string()));
    for (const fs::path& inner : folders) {
        if (mkdir((pending.path() / inner).c_str(), 0777) != 0) os::fail_to("make", folder / inner);
    }
    io::Progress progress;
    progress.start(total);
    uint64_t done = 0;
    for (const ctf::packed::Member& member : archive.members()) {
        const os::File file =
            os::File(pending.path() / member.name, O_WRONLY | O_CREAT | O_EXCL).renamed(folder / member.name);
        for (const ctf::packed::Frame& frame : member.frames) {
            file.write(archive.bytes_of(frame)->view());
            progress.update(done += frame.sizes.bytes);
        }
    }
    pending.publish();
    return total;
}

}  // namespace furrow::pack
