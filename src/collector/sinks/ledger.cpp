#include "collector/sinks/ledger.hpp"

#include "collector/sinks/trace_layout.hpp"
#include "os/host.hpp"
#include "os/time_namespace.hpp"

namespace furrow::collector {

void Ledger::begin_now() {
    begun = {};
    os::local_time(session::date_format).copy(begun.data(), begun.size() - 1);
    begun_monotonic = os::host_monotonic_now();
}

void Ledger::begin_next_chunk(uint64_t bytes) {
    ++chunk;
    former_begun = begun;
    bytes_before = bytes;
    begin_now();
}

LedgerFile::LedgerFile(os::File file, const Ledger& first) : Ledger(first), file_(std::move(file)) {
    begin_now();
    Ledger saved;
    if (file_.read_at(0, &saved, sizeof saved) == sizeof saved && saved.file.is(shm::Magic::ledger)) {
        static_cast<Ledger&>(*this) = saved;
        begun.back() = former_begun.back() = '\0';
    }
    save();
}

void LedgerFile::save() const {
    if (file_) file_.write_at(0, os::bytes_of<Ledger>(*this));
}

}  // namespace furrow::collector
