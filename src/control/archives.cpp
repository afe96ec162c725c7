#include "control/archives.hpp"

#include <sys/wait.h>

#include <charconv>
#include <map>

#include "os/host.hpp"
#include "os/process.hpp"

namespace furrow::control {
namespace {

constexpr std::string_view retired_prefix = ".retired-";
constexpr std::string_view packed_suffix = ".furrow";

/// By number, the latest first. For a while a chunk is both a folder and packed.
std::map<uint64_t, std::vector<std::string>, std::greater<>> chunks_in(const os::Directory& archives) {
    // BEGIN-END-N, with times such as 20250131T120000+0100.
    constexpr size_t number_offset = 42;
    std::map<uint64_t, std::vector<std::string>, std::greater<>> chunks;
    for (const std::string& name : archives.names()) {
        const std::string_view stem = std::string_view(name).substr(
            0, name.size() - (name.ends_with(packed_suffix) ? packed_suffix.size() : 0));
        std::string pattern(stem.substr(0, number_offset));
        std::ranges::replace_if(
            pattern, [](char letter) { return letter >= '0' && letter <= '9'; }, '0');
        std::ranges::replace(pattern, '+', '-');
        uint64_t number = 0;
        if (pattern == "00000000T000000-0000-00000000T000000-0000-" && stem.size() > number_offset &&
            std::from_chars(stem.begin() + number_offset, stem.end(), number).ptr == stem.end())
            chunks[number].push_back(name);
    }
    return chunks;
}

uint64_t size_of(const std::filesystem::path& path) {
    std::error_code error;
    if (is_regular_file(symlink_status(path, error))) return file_size(path, error) * (error ? 0 : 1);
    uint64_t bytes = 0;
    for (std::filesystem::recursive_directory_iterator each(path, error), end; !error && each != end;
         each.increment(error)) {
        std::error_code ignored;
        if (const uint64_t size = each->file_size(ignored); !ignored) bytes += size;
    }
    return bytes;
}

}  // namespace

void retire(const os::Directory& archives, const std::string& name) {
    try {
        archives.move(name, archives, std::string(retired_prefix) + name);
    } catch (const SystemError& error) {
        // The collector and the tidier both do this.
        if (error.number() != ENOENT) throw;
    }
}

void retire_old_chunks(const os::Directory& archives, session::ArchivePolicy policy,
                       const std::set<std::string>& unpackable) {
    uint64_t count = 0, bytes = 0;
    for (const auto& [number, names] : chunks_in(archives)) {
        // One that is about to shrink must not push out what will then fit beside it. It still counts a
        // little, in case the packing cannot keep up.
        constexpr uint64_t best_usual_ratio = 64;
        const bool will_shrink =
            policy.packs && !names.back().ends_with(packed_suffix) && !unpackable.contains(names[0]);
        if (policy.max_bytes != 0)
            bytes += size_of(archives.path() / names.back()) / (will_shrink ? best_usual_ratio : 1);
        ++count;
        if (count == 1 || ((policy.max_count == 0 || count <= policy.max_count) && bytes <= policy.max_bytes))
            continue;
        for (const std::string& name : names) retire(archives, name);
    }
}

void delete_retired_chunks(const os::Directory& archives) {
    for (const std::string& name : archives.names()) {
        if (name.starts_with(retired_prefix)) archives.remove(name);
    }
}

std::vector<std::string> unpacked_chunks(const os::Directory& archives) {
    std::vector<std::string> unpacked;
    for (const auto& [number, names] : chunks_in(archives)) {
        if (!names[0].ends_with(packed_suffix)) unpacked.push_back(names[0]);
    }
    return unpacked;
}

void ArchiveKeeper::apply(session::ArchivePolicy policy) {
    if (std::error_code ignored; !policy.is_set() || !exists(folder_, ignored)) return;
    due_ = policy;
    retire_old_chunks(os::Directory::make(folder_), policy);
}

void ArchiveKeeper::tend(bool is_last_chance) {
    int status = 0;
    if (child_ != 0 && waitpid(child_, &status, WNOHANG) != 0) child_ = 0;
    if (due_ && (child_ == 0 || is_last_chance)) {
        const session::ArchivePolicy policy = *std::exchange(due_, std::nullopt);
        child_ = os::start_process({os::installation_prefix() / "bin" / "furrow",
                                    {"furrow", "tidy-archives", folder_, std::to_string(policy.max_count),
                                     std::to_string(policy.max_bytes), policy.packs ? "1" : "0"}});
    }
    if (status != 0)
        throw Error("a chunk in " + folder_.string() +
                    " could not be packed or deleted, and stays as it is; 'furrow pack' says why");
}

}  // namespace furrow::control
