#include "collector/sinks/folder_sink.hpp"

#include <fmt/core.h>

#include "collector/sinks/trace_folder.hpp"
#include "os/error.hpp"
#include "os/step.hpp"

namespace furrow::collector {
namespace {

constexpr const char* domain_folder = "ust";

std::string name_in_progress(const Checkpoint::Date& begun, uint64_t chunk) {
    return chunk == 0 ? domain_folder : fmt::format("{}-{}", begun.data(), chunk);
}

}  // namespace

FolderSink::FolderSink(std::filesystem::path output, CheckpointFile& checkpoint)
    : output_(std::move(output)), checkpoint_(checkpoint) {
    try {
        // The collector before may have died between the two steps of a rotation.
        if (keeps_anything() && checkpoint_.chunk > 0) archive_former();
    } catch (const SystemError&) {
        // The first write meets the same obstacle, and reports it.
    }
}

std::unique_ptr<TraceSink> FolderSink::make_trace(const std::string& subfolder) {
    return std::make_unique<TraceFolder>(*this, subfolder);
}

bool FolderSink::has_trace(const std::string& subfolder) const {
    std::error_code error;
    return keeps_anything() && std::filesystem::exists(current() / subfolder, error);
}

std::filesystem::path FolderSink::current() const {
    return checkpoint_.chunk == 0 ? output_
                                  : output_ / name_in_progress(checkpoint_.begun, checkpoint_.chunk);
}

os::Directory FolderSink::open_current() const {
    os::Directory output = os::Directory::make(output_);
    if (checkpoint_.chunk == 0) return output;
    return output.make_subdirectory(current().filename(), folder_mode);
}

std::filesystem::path FolderSink::archive_former() const {
    const uint64_t chunk = checkpoint_.chunk - 1;
    const os::Directory output = os::Directory::make(output_);
    const std::string source = name_in_progress(checkpoint_.former_begun, chunk);
    const std::string name =
        fmt::format("{}-{}-{}", checkpoint_.former_begun.data(), checkpoint_.begun.data(), chunk);
    if (output.status(source)) {
        const os::Directory archives = output.make_subdirectory("archives", folder_mode);
        if (chunk > 0) {
            output.move(source, archives, name);
        } else {
            output.move(source, archives.make_subdirectory(name, folder_mode), domain_folder);
        }
    }
    return output_ / "archives" / name;
}

std::string FolderSink::rotate(uint64_t bytes) {
    // Whatever needs room on the disk comes before the checkpoint changes.
    open_current().make_subdirectory(domain_folder, folder_mode);
    os::Directory::make(output_).make_subdirectory("archives", folder_mode);
    const Checkpoint former = static_cast<const Checkpoint&>(checkpoint_);
    checkpoint_.begin_next_chunk(bytes);
    try {
        checkpoint_.save();
        FURROW_STEP("collector.rotation_decided");
        return archive_former();
    } catch (const SystemError&) {
        static_cast<Checkpoint&>(checkpoint_) = former;
        checkpoint_.save();
        throw;
    }
}

void FolderSink::delete_current() {
    if (!keeps_anything()) return;
    const os::Directory output = os::Directory::make(output_);
    if (checkpoint_.chunk > 0) return output.remove(name_in_progress(checkpoint_.begun, checkpoint_.chunk));
    if (!output.status(domain_folder)) return;
    // The user may keep files of their own under that name.
    const os::Directory domain = output.subdirectory(domain_folder);
    for (const char* scheme : {"uid", "pid"}) domain.remove(scheme);
    if (domain.names().empty()) output.remove(domain_folder);
}

std::string FolderSink::finish(uint64_t bytes) {
    if (checkpoint_.chunk == 0) return "";
    if (bytes > checkpoint_.bytes_before) return rotate(bytes);
    delete_current();
    return "";
}

}  // namespace furrow::collector
