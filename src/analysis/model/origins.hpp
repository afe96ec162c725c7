#pragma once

#include <map>

#include "ctf/reader/trace.hpp"

namespace furrow::analysis {

/// Numbers the recordings, from 1. The chunks and the snapshots of one session get the same number, so that
/// their processes are the same.
class Origins {
public:
    uint32_t of(const ctf::Stream& stream);

private:
    /// By stream.
    std::vector<uint32_t> numbers_;
    std::map<std::string, uint32_t> by_key_;
};

}  // namespace furrow::analysis
