#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "ctf/packed/archive.hpp"
#include "ctf/packed/frame_encoder.hpp"
#include "io/output.hpp"

namespace furrow::pack {

/// Encodes frames on several threads, checks that each gives its bytes back, and writes them in order.
class ArchiveWriter {
public:
    explicit ArchiveWriter(io::Output& output);
    ArchiveWriter(const ArchiveWriter&) = delete;
    ~ArchiveWriter();

    /// Throws an Error past the format's limits.
    void start_member(const std::string& name, uint64_t size);
    void add(ctf::packed::SplitFrame frame);
    /// Returns the archive's size.
    uint64_t finish();

private:
    struct Packed {
        size_t member;
        ctf::packed::FrameSizes sizes;
        std::string bytes;
    };

    static Packed pack_frame(size_t member, const ctf::packed::SplitFrame& frame);
    bool run_one(std::unique_lock<std::mutex>& lock);
    void write_oldest();

    io::Output& output_;
    uint64_t offset_ = ctf::packed::header_size;
    uint64_t total_size_ = 0;
    std::vector<ctf::packed::Member> members_;
    /// In the order of the file.
    std::deque<std::future<Packed>> results_;

    std::mutex mutex_;
    std::condition_variable has_work_;
    // Guarded by the mutex.
    std::deque<std::packaged_task<Packed()>> waiting_;
    bool is_closing_ = false;
    /// Last, so that they end first.
    std::vector<std::jthread> threads_;
};

}  // namespace furrow::pack
