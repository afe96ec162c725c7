#pragma once

#include <array>
#include <optional>

#include "os/directory.hpp"
#include "shm/layout.hpp"

namespace furrow::collector {

/// What a session's collectors hand down to each other, besides the progress of each stream.
struct Ledger {
    using Date = std::array<char, 32>;

    shm::FileHeader file{shm::Magic::ledger};
    /// The current chunk: its number, when it began, and the bytes that all earlier ones took.
    uint64_t chunk = 0;
    Date begun{};
    uint64_t begun_monotonic = 0;
    uint64_t bytes_before = 0;
    /// When the chunk before it began.
    Date former_begun{};
    uint64_t snapshots = 0;
    int64_t epoch_offset = 0;
};

/// The output folder, and which part of it is being written. Names are LTTng's:
///
///     ust/                          until the first rotation
///     BEGIN-N/ust/                  after it
///     archives/BEGIN-END-N/ust/     the chunks that are complete
class Chunks {
public:
    /// Without `output` nothing is written. The ledger is kept in `ledger_file`, if that is open, and starts
    /// as `first`.
    Chunks(std::optional<std::filesystem::path> output, os::File ledger_file, const Ledger& first);

    bool has_output() const noexcept { return output_.has_value(); }
    Ledger& ledger() noexcept { return ledger_; }
    const Ledger& ledger() const noexcept { return ledger_; }
    void save() const;

    std::filesystem::path current() const;
    /// Creates it if need be.
    os::Directory open_current() const;

    /// Archives the current chunk, returns where it is now, and begins the next. `bytes` is the total so far.
    std::filesystem::path rotate(uint64_t bytes);
    void delete_current() const;

    static Ledger::Date now();

private:
    std::filesystem::path archive_former() const;

    std::optional<std::filesystem::path> output_;
    os::File file_;
    Ledger ledger_;
};

}  // namespace furrow::collector
