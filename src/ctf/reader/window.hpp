#pragma once

#include "ctf/reader/trace.hpp"
#include "io/byte_buffer.hpp"
#include "os/file.hpp"

namespace furrow::ctf {

/// A part of a stream file in memory. It is read, not mapped: a file that shrinks must not raise SIGBUS, and
/// mapped pages would count as the reader's memory.
class Window {
public:
    struct Settings {
        /// How much is read at a time, unless more is needed.
        size_t size;
        /// If not, the file is opened for each read, so that any number of windows can exist.
        bool keeps_file_open;
    };

    explicit Window(Settings settings) : settings_(settings), next_size_(settings.size) {}

    /// Makes the next read this small. Each one after it is twice as large, up to the usual size.
    void start_small(size_t size) { next_size_ = std::min(size, settings_.size); }

    /// The bytes from `offset` on: at least `count` of them, unless the file ends first. Nothing at or after
    /// `horizon` is read ahead. ByteBuffer::slack more bytes can be read. Throws a SystemError.
    std::string_view load(const StreamFile& file, uint64_t offset, uint64_t count,
                          uint64_t horizon = UINT64_MAX);

private:
    Settings settings_;
    size_t next_size_;
    const StreamFile* file_ = nullptr;
    os::File descriptor_;
    packed::MemberReader packed_;
    uint64_t start_ = 0;
    io::ByteBuffer bytes_;
};

}  // namespace furrow::ctf
