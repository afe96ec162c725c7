#include "pack/archive_writer.hpp"

#include "ctf/packed/compression.hpp"
#include "ctf/packed/frame_decoder.hpp"
#include "ctf/reader/parallel_reader.hpp"
#include "os/error.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::pack {

namespace packed = ctf::packed;

ArchiveWriter::ArchiveWriter(io::Output& output) : output_(output) {
    output_.write_through(std::string(packed::magic) + static_cast<char>(packed::version));
    while (threads_.size() + 1 < ctf::reader_thread_count()) {
        threads_.emplace_back([this] {
            for (std::unique_lock lock(mutex_); !is_closing_;) {
                if (!run_one(lock)) has_work_.wait(lock);
            }
        });
    }
}

ArchiveWriter::~ArchiveWriter() {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
    has_work_.notify_all();
}

bool ArchiveWriter::run_one(std::unique_lock<std::mutex>& lock) {
    if (waiting_.empty()) return false;
    std::packaged_task<Packed()> task = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    task();
    lock.lock();
    return true;
}

void ArchiveWriter::start_member(const std::string& name, uint64_t size) {
    total_size_ += size;
    if (members_.size() == packed::max_members || total_size_ > packed::max_total_size)
        throw Error("a packed trace holds at most " + text::count_of(packed::max_members, "file") + " and " +
                    text::format_size(packed::max_total_size));
    if (name.size() > packed::max_name_size)
        throw Error("the path " + text::in_quotes(name) + " is longer than " +
                    text::count_of(packed::max_name_size, "byte"));
    members_.push_back({name, size});
}

ArchiveWriter::Packed ArchiveWriter::pack_frame(size_t member, const packed::SplitFrame& frame) {
    const packed::EncodedFrame encoded = encode_frame(frame);
    // The folder may be deleted on the strength of this.
    thread_local io::ByteBuffer decoded;
    packed::decode_body(encoded.body, frame.bytes.size(), decoded);
    if (decoded.view() != frame.bytes)
        throw Error("a frame does not give its bytes back, which is a fault of Furrow's");
    const std::string heads = encoded.heads.empty() ? "" : packed::compress(encoded.heads);
    const std::string body = packed::compress(encoded.body, encoded.breaks);
    return {
        member, {uint32_t(frame.bytes.size()), uint32_t(heads.size()), uint32_t(body.size())}, heads + body};
}

void ArchiveWriter::add(packed::SplitFrame frame) {
    std::packaged_task<Packed()> task(
        [member = members_.size() - 1, own = std::move(frame)] { return pack_frame(member, own); });
    results_.push_back(task.get_future());
    {
        const std::lock_guard lock(mutex_);
        waiting_.push_back(std::move(task));
    }
    has_work_.notify_one();
    if (results_.size() > 4 * threads_.size()) write_oldest();
}

void ArchiveWriter::write_oldest() {
    {
        std::unique_lock lock(mutex_);
        while (results_.front().wait_for(std::chrono::seconds(0)) != std::future_status::ready &&
               run_one(lock))
            continue;
    }
    const Packed frame = results_.front().get();
    results_.pop_front();
    members_[frame.member].frames.push_back({.sizes = frame.sizes});
    output_.write_through(frame.bytes);
    offset_ += frame.bytes.size();
}

uint64_t ArchiveWriter::finish() {
    while (!results_.empty()) write_oldest();
    const std::string directory = encode_directory(members_, offset_);
    output_.write_through(directory);
    return offset_ + directory.size();
}

}  // namespace furrow::pack
