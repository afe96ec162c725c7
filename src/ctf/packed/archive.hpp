#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ctf/packed/format.hpp"
#include "io/byte_buffer.hpp"

namespace furrow::ctf::packed {

class Archive;

/// The sizes of a frame, as the directory has them.
struct FrameSizes {
    /// What it stands for.
    uint32_t bytes = 0;
    /// Of its two compressed parts.
    uint32_t heads = 0;
    uint32_t body = 0;
};

struct Frame {
    /// In its member.
    uint64_t start = 0;
    /// In the archive.
    uint64_t offset = 0;
    FrameSizes sizes;
};

/// One file of a packed trace.
struct Member {
    /// A relative path with no empty part, `.` or `..`.
    std::string name;
    uint64_t size = 0;
    std::vector<Frame> frames = {};
    const Archive* archive = nullptr;
};

/// A packed trace. Its methods may be called on several threads at once.
class Archive {
public:
    /// Reads the directory. Throws an Error that names the file and the cause.
    explicit Archive(std::filesystem::path path);
    Archive(const Archive&) = delete;
    ~Archive();

    const std::filesystem::path& path() const { return path_; }
    /// Sorted by name. No member's name is a folder of another's.
    const std::vector<Member>& members() const { return members_; }
    /// Null if there is none.
    const Member* find(std::string_view name) const;

    /// Throws a SystemError that names the place, also for damage.
    std::shared_ptr<const io::ByteBuffer> bytes_of(const Frame& frame) const;
    /// By offset in the frame. Empty if they are damaged, since the frame has them too.
    std::map<uint64_t, std::string> heads_of(const Frame& frame) const;

private:
    void read_directory(std::string_view bytes, uint64_t end);
    void read_part(uint64_t offset, size_t size, io::ByteBuffer& bytes) const;

    std::filesystem::path path_;
    std::vector<Member> members_;
};

/// Whether the file starts as a packed trace does.
bool is_archive(const std::filesystem::path& path);

/// What follows the last frame, which ends at `offset`. Only the frames' sizes are used.
std::string encode_directory(const std::vector<Member>& members, uint64_t offset);

/// Reads members, for one thread. It keeps the latest frame.
class MemberReader {
public:
    /// Appends the bytes from `offset` on: `wanted` of them, or fewer if that saves decoding a frame, but at
    /// least `needed`. Both are within the member.
    void read(const Member& member, uint64_t offset, uint64_t needed, uint64_t wanted, io::ByteBuffer& out);

private:
    const Frame* frame_ = nullptr;
    std::shared_ptr<const io::ByteBuffer> bytes_;
    const Frame* frame_of_heads_ = nullptr;
    std::map<uint64_t, std::string> heads_;
};

std::string read_whole(const Member& member);

}  // namespace furrow::ctf::packed
