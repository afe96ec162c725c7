#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "io/byte_buffer.hpp"
#include "os/pending_path.hpp"

namespace furrow::io {

enum class Colour : uint8_t { automatic, never, always };

/// Buffered writing to a file or to standard output. A reader that goes away, as `head` does, is no error.
class Output {
public:
    /// What a pipe holds, so that its reader works while the next part is made.
    static constexpr size_t capacity = 60 << 10;

    /// Standard output without a path. A file gets its name from finish(), unless it `is_read_meanwhile`.
    /// Makes the process ignore SIGPIPE.
    explicit Output(const std::optional<std::string>& path, bool is_read_meanwhile = false);

    ByteBuffer& buffer() { return buffer_; }
    bool is_terminal() const;
    /// `automatic` is for a terminal, unless NO_COLOR or TERM says otherwise.
    bool has_colour(Colour choice) const;
    /// Whether anyone still reads.
    bool is_open() const { return is_open_; }

    void flush_if_full() {
        if (buffer_.size() >= capacity) flush();
    }
    /// Throws a SystemError.
    void flush();
    /// Flushes, and waits until a file is on disk. Throws a SystemError.
    void sync();
    /// Flushes, and puts a file in place.
    void finish();
    /// Flushes, then writes `bytes` from where they are.
    void write_through(std::string_view bytes);
    /// Waits, but no longer than the reader stays.
    void pause(std::chrono::milliseconds time);

private:
    void write_all(std::string_view rest);

    std::optional<os::PendingPath> pending_;
    os::File file_;
    int descriptor_ = STDOUT_FILENO;
    ByteBuffer buffer_;
    bool is_open_ = true;
};

}  // namespace furrow::io
