#include "ctf/reader/window.hpp"

namespace furrow::ctf {

std::string_view Window::load(const StreamFile& file, uint64_t offset, uint64_t count, uint64_t horizon) {
    const uint64_t left = file.size - std::min(offset, file.size);
    count = std::min(count, left);
    if (&file != file_) {
        descriptor_ = {};
    } else if (offset >= start_ && offset + count <= start_ + bytes_.size() && bytes_.data() != nullptr) {
        return bytes_.view().substr(offset - start_);
    }
    file_ = &file;
    start_ = offset;
    bytes_.truncate(0);
    const uint64_t ahead = std::min({uint64_t{next_size_}, left, horizon - std::min(offset, horizon)});
    next_size_ = std::min(2 * next_size_, settings_.size);
    const size_t wanted = std::max(count, ahead);
    char* const target = bytes_.reserve(wanted);
    if (file.packed != nullptr) {
        packed_.read(*file.packed, offset, count, wanted, bytes_);
        std::memset(bytes_.reserve(0), 0, io::ByteBuffer::slack);
        return bytes_.view();
    }
    // Without O_NONBLOCK, a pipe put in the file's place would make this wait for a writer.
    if (!descriptor_) descriptor_ = os::File(file.path, O_RDONLY | O_NONBLOCK);
    char* const end = target + descriptor_.read_at(offset, target, wanted);
    std::memset(end, 0, io::ByteBuffer::slack);
    bytes_.commit(end);
    if (!settings_.keeps_file_open) descriptor_ = {};
    return bytes_.view();
}

}  // namespace furrow::ctf
