#include "symbols/identity.hpp"

#include <fmt/core.h>

namespace furrow::symbols {
namespace {

Identity other_build(const ElfFile& file, const std::string& reason) {
    return {Identity::Verdict::other,
            fmt::format(
                "{} is not the binary that was traced and is not used: {}; give the old one with --symbols",
                file.path().string(), reason)};
}

Identity identify_by_times(const ElfFile& file, const Module& module) {
    // An earlier time is from a clock that does not count from the epoch. This one is in 2001.
    constexpr int64_t earliest_date = 1'000'000'000'000'000'000;
    if (module.seen_at < earliest_date) return {};
    std::error_code ignored;
    const bool is_in_place = equivalent(file.path(), module.path, ignored);
    const bool is_written_later = file.written_at() > module.seen_at;
    if (is_in_place && is_written_later) {
        return {Identity::Verdict::other,
                file.path().string() +
                    " was written after it was traced and is not used, as the trace has no build id to check "
                    "it by; "
                    "give the old one with --symbols, or this one if it is the same"};
    }
    // A copy is written later even if it is the same. A file that was moved into place keeps its older time.
    if (is_written_later || (is_in_place && file.changed_at() > module.seen_at)) {
        return {Identity::Verdict::doubtful,
                file.path().string() +
                    " was copied, moved or changed after it was traced, and the trace has no build id to "
                    "check it "
                    "by; its names and lines are wrong if it is another build, so link with -Wl,--build-id"};
    }
    return {};
}

}  // namespace

Identity identify(const ElfFile& file, const Module& module, bool is_named_by_user) {
    if (!module.build_id.empty()) {
        if (file.build_id() == module.build_id) return {};
        return other_build(
            file, fmt::format("its build id is {}, not {}",
                              file.build_id().empty() ? "missing" : file.build_id(), module.build_id));
    }
    // The first releases of LTTng-UST 2.8 round the size up to whole pages.
    if (module.size % 4096 != 0 && file.size_in_memory() != module.size)
        return other_build(
            file, fmt::format("it takes {} bytes of memory, not {}", file.size_in_memory(), module.size));
    if (const auto link = file.debug_link(); link && !module.debug_link.empty()) {
        if (link->checksum == module.debug_link_checksum) return {};
        return other_build(file, "it links to another debug file");
    }
    return is_named_by_user ? Identity() : identify_by_times(file, module);
}

}  // namespace furrow::symbols
