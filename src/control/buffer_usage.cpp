#include "control/buffer_usage.hpp"

#include <charconv>

#include "os/error.hpp"
#include "session/files/shared_files.hpp"
#include "shm/geometry.hpp"

namespace furrow::control {
namespace {

uint64_t data_between(const os::File& file, off_t begin, off_t end) {
    uint64_t bytes = 0;
    while ((begin = lseek(file.descriptor(), begin, SEEK_DATA)) >= 0 && begin < end) {
        const off_t hole = std::clamp(lseek(file.descriptor(), begin, SEEK_HOLE), begin + 1, end);
        bytes += hole - std::exchange(begin, hole);
    }
    return bytes;
}

BufferUsage measure_rings(const os::File& file, const shm::Geometry& geometry, std::string owner) {
    BufferUsage usage{.owner = std::move(owner),
                      .memory = static_cast<uint64_t>(file.status().st_blocks) * S_BLKSIZE};
    std::string is_used(geometry.lanes(), '\0');
    file.read_at(sizeof(shm::RingsHeader), is_used.data(), is_used.size());
    for (uint32_t lane = 0; lane < geometry.lanes(); ++lane) {
        if (is_used[lane] == 0) continue;
        const auto start = static_cast<off_t>(geometry.lane_offset(lane));
        // The tail first, so that it is not ahead.
        shm::Position tail = 0;
        shm::Position head = 0;
        file.read_at(start + offsetof(shm::Lane, tail), &tail, sizeof tail);
        file.read_at(start + offsetof(shm::Lane, head), &head, sizeof head);
        usage.unread =
            std::max<uint64_t>(usage.unread, std::min(shm::bytes_between(tail, head), geometry.lane_size));
        usage.lane_memory[lane] =
            data_between(file, start, start + static_cast<off_t>(geometry.lane_stride()));
    }
    return usage;
}

}  // namespace

std::vector<std::vector<BufferUsage>> measure_buffers(const os::Directory& session) {
    const session::ConfigFile config(session);
    std::vector<std::vector<BufferUsage>> channels(config.channels().size());
    if (faccessat(session.descriptor(), "buffers", R_OK, AT_EACCESS) != 0) return channels;
    const os::Directory buffers = session.subdirectory("buffers");
    for (const std::string& name : buffers.names()) {
        uint32_t number = 0;
        const char* end = name.data() + name.size();
        if (std::from_chars(name.data() + (name.rfind('.') + 1), end, number).ptr != end ||
            number >= channels.size())
            continue;
        const auto geometry = shm::Geometry::of(config.session(), config.channels()[number]);
        try {
            const os::File file = buffers.open(name, O_RDONLY);
            const std::string owner = name.starts_with("pid-")
                                          ? "process " + std::to_string(std::atoi(&name[4]))
                                          : "user " + std::to_string(file.status().st_uid);
            if (geometry.is_valid()) channels[number].push_back(measure_rings(file, geometry, owner));
        } catch (const Error&) {
            // Its process has ended, or it is no file of buffers.
        }
    }
    return channels;
}

}  // namespace furrow::control
