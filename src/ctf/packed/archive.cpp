#include "ctf/packed/archive.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <mutex>

#include "ctf/packed/compression.hpp"
#include "ctf/packed/frame_decoder.hpp"
#include "io/byte_reader.hpp"
#include "os/error.hpp"
#include "os/file.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::ctf::packed {
namespace {

/// The frames of all archives that were used last. Several threads take turns at the packets of one frame.
class FrameCache {
public:
    struct Entry {
        const Archive* archive = nullptr;
        const Frame* frame = nullptr;
        /// Held while it is decoded. The bytes are empty until that has succeeded.
        std::mutex mutex;
        io::ByteBuffer bytes;
    };

    static FrameCache& shared() {
        // Never destroyed, as an archive may outlast the process's other objects.
        static auto* const cache = new FrameCache;
        return *cache;
    }

    std::shared_ptr<Entry> get(const Archive& archive, const Frame& frame) {
        constexpr size_t capacity = 16;
        const std::lock_guard lock(mutex_);
        const auto found = std::ranges::find(entries_, &frame, &Entry::frame);
        if (found != entries_.end()) {
            entries_.splice(entries_.begin(), entries_, found);
            return entries_.front();
        }
        if (entries_.size() == capacity) entries_.pop_back();
        Entry& entry = *entries_.emplace_front(std::make_shared<Entry>());
        entry.archive = &archive;
        entry.frame = &frame;
        return entries_.front();
    }

    void forget(const Archive& archive) {
        const std::lock_guard lock(mutex_);
        entries_.remove_if([&](const auto& entry) { return entry->archive == &archive; });
    }

private:
    std::mutex mutex_;
    std::list<std::shared_ptr<Entry>> entries_;
};

std::string read_bytes(const os::File& file, uint64_t offset, size_t size) {
    std::string bytes(size, '\0');
    bytes.resize(file.read_at(offset, bytes.data(), size));
    return bytes;
}

bool is_safe_name(std::string_view name) {
    if (name.size() > max_name_size || name.find('\0') != std::string_view::npos) return false;
    const std::string enclosed = "/" + std::string(name) + "/";
    return std::ranges::none_of(std::array{"//", "/./", "/../"},
                                [&](const char* part) { return enclosed.find(part) != std::string::npos; });
}

}  // namespace

Archive::Archive(std::filesystem::path path) : path_(std::move(path)) {
    const os::File file(path_, O_RDONLY | O_NONBLOCK);
    try {
        const std::string header = read_bytes(file, 0, header_size);
        if (!header.starts_with(magic))
            throw Error(header.empty() ? "the file is empty" : "it is not a packed trace");
        if (const auto own = static_cast<uint8_t>(header.back());
            header.size() == header_size && own != version)
            throw Error(fmt::format(
                "it is of version {} of the packed format, and this Furrow reads version {}", own, version));
        const uint64_t end = std::max<uint64_t>(file.size(), header_size + trailer_size) - trailer_size;
        const std::string trailer = read_bytes(file, end, trailer_size);
        if (trailer.size() != trailer_size || !trailer.ends_with(magic))
            throw Error("the file is cut short: its directory, which comes last, is missing");
        const uint64_t offset = io::ByteReader(trailer).take_number(8);
        try {
            if (offset > end || end - offset > max_directory_size) throw Error("its place is out of range");
            io::ByteBuffer directory;
            decompress(read_bytes(file, offset, end - offset), max_directory_size, directory);
            read_directory(directory.view(), offset);
        } catch (const Error& error) {
            throw Error(fmt::format("offset {}: the directory is refused: {}", offset, error.what()));
        }
    } catch (const Error& error) {
        throw Error(text::printable(path_.string()) + ": " + error.what());
    }
}

Archive::~Archive() { FrameCache::shared().forget(*this); }

void Archive::read_directory(std::string_view bytes, uint64_t end) {
    // No frame of zstd is shorter, which bounds the frames by the size of the file.
    constexpr uint64_t shortest_body = 9;
    uint64_t offset = header_size, total = 0;
    for (io::ByteReader input(bytes); !input.is_at_end();) {
        if (members_.size() == max_members)
            throw Error("it has more than the limit of " + text::count_of(max_members, "file"));
        Member& member =
            members_.emplace_back(Member{.name = std::string(input.take_counted()), .archive = this});
        if (!is_safe_name(member.name))
            throw Error("the name " + text::in_quotes(member.name) +
                        " is too long, or leads out of the trace");
        const uint64_t stated_size = input.take_leb128();
        if (stated_size > max_total_size - total)
            throw Error("the files are larger than the limit of " + text::format_size(max_total_size));
        total += stated_size;
        while (member.size < stated_size) {
            const uint64_t size = input.take_leb128(), heads = input.take_leb128(),
                           body = input.take_leb128();
            if (size == 0 || size > std::min<uint64_t>(max_frame_size, stated_size - member.size) ||
                heads > max_part_size || body > max_part_size || body < shortest_body ||
                offset + heads + body > end)
                throw Error("a frame of " + text::in_quotes(member.name) + " has a size out of range");
            member.frames.push_back({member.size, offset, {uint32_t(size), uint32_t(heads), uint32_t(body)}});
            member.size += size;
            offset += heads + body;
        }
        if (input.has_failed()) throw Error("it ends within the entry of " + text::in_quotes(member.name));
    }
    if (offset != end) throw Error("its frames do not fill the file");
    std::ranges::sort(members_, {}, &Member::name);
    for (const Member& member : members_) {
        const auto inner = std::ranges::lower_bound(members_, member.name + "/", {}, &Member::name);
        if (find(member.name) != &member ||
            (inner != members_.end() && inner->name.starts_with(member.name + "/")))
            throw Error("the name " + text::in_quotes(member.name) + " is used twice");
    }
}

const Member* Archive::find(std::string_view name) const {
    const auto found = std::ranges::lower_bound(members_, name, {}, &Member::name);
    return found != members_.end() && found->name == name ? &*found : nullptr;
}

/// The file is opened each time, so that any number of archives can exist.
void Archive::read_part(uint64_t offset, size_t size, io::ByteBuffer& bytes) const {
    decompress(read_bytes(os::File(path_, O_RDONLY | O_NONBLOCK), offset, size), max_part_size, bytes);
}

std::shared_ptr<const io::ByteBuffer> Archive::bytes_of(const Frame& frame) const {
    const std::shared_ptr<FrameCache::Entry> entry = FrameCache::shared().get(*this, frame);
    const std::lock_guard lock(entry->mutex);
    if (entry->bytes.size() == 0) {
        thread_local io::ByteBuffer body;
        try {
            read_part(frame.offset + frame.sizes.heads, frame.sizes.body, body);
            decode_body(body.view(), frame.sizes.bytes, entry->bytes);
        } catch (const SystemError&) {
            throw;
        } catch (const Error& error) {
            throw SystemError(fmt::format("the frame at offset {} of {} is damaged ({})", frame.offset,
                                          text::printable(path_.string()), error.what()),
                              EBADMSG);
        }
    }
    return {entry, &entry->bytes};
}

std::map<uint64_t, std::string> Archive::heads_of(const Frame& frame) const {
    io::ByteBuffer bytes;
    try {
        if (frame.sizes.heads != 0) read_part(frame.offset, frame.sizes.heads, bytes);
    } catch (const Error&) {
        return {};
    }
    std::map<uint64_t, std::string> heads;
    uint64_t end = 0;
    for (io::ByteReader input(bytes.view()); !input.is_at_end();) {
        const uint64_t offset = input.take_leb128();
        const std::string_view head = input.take_counted();
        if (input.has_failed() || head.empty() || offset < end || offset > frame.sizes.bytes ||
            (end = offset + head.size()) > frame.sizes.bytes)
            return {};
        heads.emplace_hint(heads.end(), offset, head);
    }
    return heads;
}

bool is_archive(const std::filesystem::path& path) {
    try {
        return read_bytes(os::File(path, O_RDONLY | O_NONBLOCK), 0, magic.size()) == magic;
    } catch (const SystemError&) {
        return false;
    }
}

std::string encode_directory(const std::vector<Member>& members, uint64_t offset) {
    std::string directory;
    for (const Member& member : members) {
        io::append_counted(directory, member.name);
        io::append_leb128(directory, member.size);
        for (const Frame& frame : member.frames) {
            for (const uint32_t size : {frame.sizes.bytes, frame.sizes.heads, frame.sizes.body})
                io::append_leb128(directory, size);
        }
    }
    return compress(directory).append(os::bytes_of(offset)).append(magic);
}

void MemberReader::read(const Member& member, uint64_t offset, uint64_t needed, uint64_t wanted,
                        io::ByteBuffer& out) {
    if (wanted == 0) return;
    const Frame* frame = &std::ranges::upper_bound(member.frames, offset, {}, &Frame::start)[-1];
    if (frame != frame_) {
        if (std::exchange(frame_of_heads_, frame) != frame) heads_ = member.archive->heads_of(*frame);
        const auto head = heads_.find(offset - frame->start);
        if (head != heads_.end() && head->second.size() >= needed) return out.append(head->second);
    }
    for (uint64_t done = 0; done == 0 || done < needed; ++frame) {
        if (frame != frame_) bytes_ = member.archive->bytes_of(*frame);
        frame_ = frame;
        const std::string_view part = bytes_->view().substr(offset + done - frame->start, wanted - done);
        out.append(part);
        done += part.size();
    }
}

std::string read_whole(const Member& member) {
    std::string bytes;
    for (const Frame& frame : member.frames) bytes += member.archive->bytes_of(frame)->view();
    return bytes;
}

}  // namespace furrow::ctf::packed
