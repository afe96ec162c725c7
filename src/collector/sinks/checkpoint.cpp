#include "collector/sinks/checkpoint.hpp"

#include "collector/sinks/trace_layout.hpp"
#include "os/host.hpp"
#include "os/time_namespace.hpp"

namespace furrow::collector {

void Checkpoint::begin_now() {
    begun = {};
    os::local_time(session::date_format).copy(begun.data(), begun.size() - 1);
    begun_monotonic = os::host_monotonic_now();
}

void Checkpoint::begin_next_chunk(uint64_t bytes) {
    ++chunk;
    former_begun = begun;
    bytes_before = bytes;
    begin_now();
}

CheckpointFile::CheckpointFile(os::File file, const Checkpoint& first)
    : Checkpoint(first), file_(std::move(file)) {
    begin_now();
    Checkpoint saved;
    if (file_.read_at(0, &saved, sizeof saved) == sizeof saved && saved.file.is(shm::Magic::checkpoint)) {
        static_cast<Checkpoint&>(*this) = saved;
        begun.back() = former_begun.back() = '\0';
    }
    save();
}

void CheckpointFile::save() const {
    if (file_) file_.write_at(0, os::bytes_of<Checkpoint>(*this));
}

}  // namespace furrow::collector
