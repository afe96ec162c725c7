// The input is an entry of a SET.kept, whatever its checksum.

#include <sys/mman.h>

#include "collector/drain/retained_records.hpp"
#include "shm/geometry.hpp"
#include "support/descriptions.hpp"
#include "target.hpp"

namespace furrow::fuzz::kept_target {
namespace {

size_t count_records(const std::string& bytes) {
    const os::File file(os::Descriptor(memfd_create("kept", 0)), "kept");
    file.write(bytes);
    const collector::RetainedRecords kept(file);
    for (const std::string_view record : kept.of_channel(0))
        require(shm::padded(shm::load<shm::RecordHeader>(record.data()).size) == record.size(),
                "a record is whole");
    return kept.of_channel(0).size();
}

std::string intact_entry() {
    const shm::RecordHeader header{1, sizeof header, 0};
    std::string bytes(256, '\0');
    shm::BlobWriter writer(bytes);
    const auto root = writer.reserve<shm::RecordEntry>(1);
    writer.set(root, 0, {writer.add(os::bytes_of(header)), 0, 0, 0});
    return std::string(
        writer.finish(shm::Magic::registry, static_cast<uint32_t>(shm::EntryKind::record)).bytes());
}

}  // namespace

void run(std::string_view input) {
    require(count_records(testing::with_valid_header(input, shm::Magic::registry) + intact_entry()) > 0,
            "damage does not hide the entries that follow");
}

std::vector<std::string> seeds() { return {intact_entry()}; }

const bool is_added = add_target("kept", {run, seeds});

}  // namespace furrow::fuzz::kept_target
