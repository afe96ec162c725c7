#include "collector/chunks.hpp"

#include <fmt/core.h>

#include "os/clock.hpp"
#include "os/error.hpp"
#include "os/host.hpp"
#include "os/step.hpp"

namespace furrow::collector {
namespace {

constexpr const char* domain_folder = "ust";
constexpr mode_t folder_mode = 0770;

std::string name_in_progress(const Ledger::Date& begun, uint64_t chunk) {
    return chunk == 0 ? domain_folder : fmt::format("{}-{}", begun.data(), chunk);
}

}  // namespace

Chunks::Chunks(std::optional<std::filesystem::path> output, os::File ledger_file, const Ledger& first)
    : output_(std::move(output)), file_(std::move(ledger_file)), ledger_(first) {
    Ledger saved;
    if (file_ && file_.read_at(0, &saved, sizeof saved) == sizeof saved &&
        saved.file.is(shm::Magic::ledger)) {
        ledger_ = saved;
        ledger_.begun.back() = ledger_.former_begun.back() = '\0';
    }
    save();
    try {
        // The collector before may have died between the two steps of a rotation.
        if (output_ && ledger_.chunk > 0) archive_former();
    } catch (const SystemError&) {
        // The first write meets the same obstacle, and reports it.
    }
}

Ledger::Date Chunks::now() {
    Ledger::Date date{};
    os::local_time("%Y%m%dT%H%M%S%z").copy(date.data(), date.size() - 1);
    return date;
}

void Chunks::save() const {
    if (file_) file_.write_at(0, os::bytes_of(ledger_));
}

std::filesystem::path Chunks::current() const {
    return ledger_.chunk == 0 ? *output_ : *output_ / name_in_progress(ledger_.begun, ledger_.chunk);
}

os::Directory Chunks::open_current() const {
    os::Directory output = os::Directory::make(*output_);
    if (ledger_.chunk == 0) return output;
    return output.make_subdirectory(current().filename(), folder_mode);
}

std::filesystem::path Chunks::archive_former() const {
    const uint64_t chunk = ledger_.chunk - 1;
    const os::Directory output = os::Directory::make(*output_);
    const std::string source = name_in_progress(ledger_.former_begun, chunk);
    const std::string name =
        fmt::format("{}-{}-{}", ledger_.former_begun.data(), ledger_.begun.data(), chunk);
    if (output.status(source)) {
        const os::Directory archives = output.make_subdirectory("archives", folder_mode);
        if (chunk > 0) {
            output.move(source, archives, name);
        } else {
            output.move(source, archives.make_subdirectory(name, folder_mode), domain_folder);
        }
    }
    return *output_ / "archives" / name;
}

std::filesystem::path Chunks::rotate(uint64_t bytes) {
    // Whatever needs room on the disk comes before the ledger changes.
    open_current().make_subdirectory(domain_folder, folder_mode);
    os::Directory::make(*output_).make_subdirectory("archives", folder_mode);
    const Ledger former = ledger_;
    ++ledger_.chunk;
    ledger_.former_begun = std::exchange(ledger_.begun, now());
    ledger_.begun_monotonic = os::monotonic_now();
    ledger_.bytes_before = bytes;
    try {
        save();
        FURROW_STEP("collector.rotation_decided");
        return archive_former();
    } catch (const SystemError&) {
        ledger_ = former;
        save();
        throw;
    }
}

void Chunks::delete_current() const {
    if (!output_) return;
    const os::Directory output = os::Directory::make(*output_);
    if (ledger_.chunk > 0) return output.remove(name_in_progress(ledger_.begun, ledger_.chunk));
    if (!output.status(domain_folder)) return;
    // The user may keep files of their own under that name.
    const os::Directory domain = output.subdirectory(domain_folder);
    for (const char* scheme : {"uid", "pid"}) domain.remove(scheme);
    if (domain.names().empty()) output.remove(domain_folder);
}

}  // namespace furrow::collector
