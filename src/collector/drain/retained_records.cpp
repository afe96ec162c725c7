#include "collector/drain/retained_records.hpp"

#include <algorithm>
#include <csignal>

#include "shm/buffer_files.hpp"
#include "shm/registry.hpp"

namespace furrow::collector {

RetainedRecords::RetainedRecords(const os::File& file) {
    if (!file) return;
    // Programs that append at once can all pass the check of its size.
    bytes_.resize(std::min<uint64_t>(file.size(), uint64_t{2} * shm::max_retained_size));
    bytes_.resize(file.read_at(0, bytes_.data(), bytes_.size()));
    const uint32_t own_namespace = shm::own_pid_namespace();
    for (auto entry = shm::next_entry(bytes_, 0); entry.blob; entry = shm::next_entry(bytes_, entry.end())) {
        const auto root = entry.blob.root<shm::RecordEntry>();
        const std::string_view record = entry.blob[root.record];
        if (entry.kind() != shm::EntryKind::record || record.size() < sizeof(shm::RecordHeader)) continue;
        const auto header = shm::load<shm::RecordHeader>(record.data());
        if (header.size > record.size() || shm::padded(header.size) != record.size()) continue;
        const bool is_neighbour = own_namespace != 0 && root.pid_namespace == own_namespace;
        records_.push_back({header.time, entry.offset + root.record.offset, root.record.count, root.channel,
                            is_neighbour ? root.process : 0});
    }
    std::ranges::stable_sort(records_, {}, &Record::time);
}

std::set<pid_t> RetainedRecords::ended_processes() const {
    std::set<pid_t> processes;
    for (const Record& record : records_) processes.insert(record.process);
    std::erase_if(processes,
                  [](pid_t process) { return process <= 0 || kill(process, 0) == 0 || errno != ESRCH; });
    // A child that lives on has its parent's descriptions. Latest first, so that this reaches further
    // ancestors.
    for (auto record = records_.rbegin(); record != records_.rend(); ++record) {
        if (record->channel == shm::heir_channel && !processes.contains(record->process))
            processes.erase(static_cast<pid_t>(shm::load<shm::RecordHeader>(&bytes_[record->offset]).id));
    }
    return processes;
}

void RetainedRecords::leave_out(const std::set<pid_t>& processes) {
    std::erase_if(records_, [&](const Record& record) { return processes.contains(record.process); });
}

std::vector<std::string_view> RetainedRecords::of_channel(uint32_t channel) const {
    std::vector<std::string_view> found;
    for (const Record& record : records_) {
        if (record.channel == channel) found.emplace_back(&bytes_[record.offset], record.size);
    }
    return found;
}

}  // namespace furrow::collector
