#pragma once

#include <vector>

#include "os/file.hpp"

namespace furrow::io {

/// Numbered queues of records, which are filled once and may then be read any number of times. All but the
/// end of each lies in a temporary file without a name. The methods throw a SystemError if that file fails.
class ScratchQueues {
public:
    /// A reader's place in one queue.
    struct Place {
        size_t queue = 0;
        size_t next_block = 0;
        std::string block = {};
        size_t offset = 0;
    };

    /// One more than the highest number of a queue.
    size_t size() const { return queues_.size(); }
    /// `record` is not empty.
    void push(size_t queue, std::string_view record);
    /// Empty at the queue's end. The record lasts until `place` is used again.
    std::string_view next(Place& place) const;

private:
    struct Block {
        uint64_t offset;
        size_t size;
    };
    struct Queue {
        std::vector<Block> stored;
        std::string rest;
    };

    std::vector<Queue> queues_;
    os::File file_;
    uint64_t file_size_ = 0;
};

}  // namespace furrow::io
