#include "io/scratch_queues.hpp"

#include <unistd.h>

#include <cstring>

#include "os/host.hpp"

namespace furrow::io {
namespace {

/// In bytes. Each queue keeps up to this much in memory, and there may be one for each thread of a trace.
constexpr size_t scratch_block_size = 16 << 10;

os::File open_scratch_file() {
    // Not /tmp, which often takes memory.
    const std::string chosen(os::environment("TMPDIR"));
    const std::filesystem::path folder = chosen.empty() ? "/var/tmp" : chosen;
    std::string path = folder / "furrow-XXXXXX";
    os::Descriptor descriptor(mkostemp(path.data(), O_CLOEXEC));
    if (!descriptor) os::fail_to("create a temporary file in", folder);
    unlink(path.c_str());
    return {std::move(descriptor), path};
}

}  // namespace

void ScratchQueues::push(size_t queue, std::string_view record) {
    if (queue >= queues_.size()) queues_.resize(queue + 1);
    auto& [stored, rest] = queues_[queue];
    const size_t size = record.size();
    rest.append(os::bytes_of(size)).append(record);
    if (rest.size() < scratch_block_size) return;
    if (!file_) file_ = open_scratch_file();
    file_.write_at(file_size_, rest);
    stored.push_back({file_size_, rest.size()});
    file_size_ += rest.size();
    rest.clear();
}

std::string_view ScratchQueues::next(Place& place) const {
    const auto& [stored, rest] = queues_[place.queue];
    if (place.offset == place.block.size()) {
        place.offset = 0;
        if (place.next_block < stored.size()) {
            const Block& block = stored[place.next_block];
            place.block.resize(block.size);
            file_.read_at(block.offset, place.block.data(), block.size);
        } else {
            place.block = place.next_block == stored.size() ? rest : std::string();
        }
        ++place.next_block;
        if (place.block.empty()) return {};
    }
    size_t size = 0;
    std::memcpy(&size, &place.block[place.offset], sizeof size);
    place.offset += sizeof size + size;
    return std::string_view(place.block).substr(place.offset - size, size);
}

}  // namespace furrow::io
