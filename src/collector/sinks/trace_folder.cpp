#include "collector/sinks/trace_folder.hpp"

#include <sys/file.h>

#include "os/error.hpp"
#include "os/step.hpp"

namespace furrow::collector {
namespace {

uint64_t index_size(FilePlace place) {
    return ctf::index_header_size + place.packets * ctf::index_entry_size;
}

}  // namespace

template <typename Action>
bool TraceFolder::attempt(Action action) {
    try {
        action();
        return true;
    } catch (const SystemError& error) {
        note_failure(error.what());
        return false;
    }
}

void TraceFolder::flush_metadata() {
    if (bytes_written_ == metadata_size() || !sink_.keeps_anything()) return;
    const bool written = attempt([this] {
        const std::string text = unwritten_metadata();
        if (bytes_written_ > 0) return metadata_.write_at(bytes_written_, text);
        folder_ =
            std::make_shared<os::Directory>(sink_.open_current().make_subdirectory(subfolder(), folder_mode));
        indexes_ = folder_->make_subdirectory("index", folder_mode);
        // Keeping a file that is right needs no room on the disk, and leaves its readers undisturbed.
        os::File file = folder_->open_if_present("metadata", O_RDWR);
        if (!file || file.status().st_uid != geteuid() || file.size() != text.size() ||
            file.read_all() != text)
            file = folder_->replace("metadata", text, folder_->status(".")->st_mode & 0660U);
        metadata_ = {};
        flock(file.descriptor(), LOCK_EX | LOCK_NB);
        metadata_ = std::move(file);
    });
    if (written) {
        FURROW_STEP("collector.metadata_written");
        bytes_written_ = metadata_size();
    } else if (bytes_written_ > 0) {
        attempt([this] { metadata_.resize(bytes_written_); });
    }
}

bool TraceFolder::was_deleted() const noexcept {
    struct stat status {};
    return metadata_ && fstat(metadata_.descriptor(), &status) == 0 && status.st_nlink == 0;
}

void TraceFolder::write_packet(const StreamFile& stream, FilePlace place, std::string_view packet,
                               int flags) {
    if (stream.is_direct && place.packets > 0 &&
        sink_.direct_writes().write(*folder_, stream.name, place.bytes, packet))
        return;
    folder_->open(stream.name, flags).write_at(place.bytes, packet);
    sink_.cache_limit().note(folder_, stream.name, place.bytes, packet.size());
}

// The files are opened for each packet, which costs little beside the write. No limit on descriptors then
// limits the streams, and a file that was deleted is noticed.
bool TraceFolder::append(const StreamFile& stream, FilePlace& place, std::string_view packet,
                         uint64_t /*events*/) {
    const std::string& file = stream.name;
    if (bytes_written_ != metadata_size()) return false;
    const bool is_first = place.packets == 0;
    const bool written = attempt([&] {
        const int flags = is_first ? O_WRONLY | O_CREAT | O_EXCL : O_WRONLY;
        if (is_first) cut_back(file, place);
        write_packet(stream, place, packet, flags);
        FURROW_STEP("collector.packet_written");
        const std::string entry = ctf::encode_index_entry(index_entry_of(packet, place.bytes));
        if (is_first) {
            indexes_.open(file + ".idx", flags).write(ctf::encode_index_header() + entry);
        } else if (const os::File index = indexes_.open_if_present(file + ".idx", flags)) {
            // Readers do not need the index, so a deleted one is skipped.
            index.write_at(index_size(place), entry);
        }
    });
    if (written) {
        FURROW_STEP("collector.index_written");
        place = {place.bytes + packet.size(), place.packets + 1};
    } else {
        cut_back(file, place);
    }
    return written;
}

bool TraceFolder::holds(const std::string& file, FilePlace place) const {
    if (place.packets == 0 || bytes_written_ == 0) return true;
    const auto status = folder_->status(file);
    return status ? static_cast<uint64_t>(status->st_size) >= place.bytes : errno != ENOENT;
}

void TraceFolder::cut_back(const std::string& file, FilePlace place) {
    if (bytes_written_ == 0) return;
    attempt([&] {
        if (place.packets == 0) {
            indexes_.remove(file + ".idx");
            folder_->remove(file);
        } else {
            if (const os::File index = indexes_.open_if_present(file + ".idx", O_WRONLY))
                index.resize(index_size(place));
            folder_->open(file, O_WRONLY).resize(place.bytes);
        }
    });
}

bool TraceFolder::amend_discarded(const std::string& file, FilePlace place, uint64_t discarded) {
    // A stream's first packet counts none, or readers could not tell how many came before.
    return place.packets > 1 && attempt([&] {
               const os::File index = indexes_.open(file + ".idx", O_RDWR);
               const uint64_t entry_offset = index_size(place) - ctf::index_entry_size;
               std::string bytes(ctf::index_entry_size, '\0');
               index.read_at(entry_offset, bytes.data(), bytes.size());
               ctf::IndexEntry entry = ctf::decode_index_entry(bytes);
               entry.events_discarded = discarded;
               folder_->open(file, O_WRONLY)
                   .write_at(entry.offset + offsetof(PacketHeader, events_discarded),
                             os::bytes_of(discarded));
               index.write_at(entry_offset, ctf::encode_index_entry(entry));
           });
}

}  // namespace furrow::collector
