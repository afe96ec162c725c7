#pragma once

#include <functional>

#include "ctf/packed/frame_encoder.hpp"
#include "ctf/reader/catalog.hpp"

namespace furrow::pack {

using FrameSink = std::function<void(ctf::packed::SplitFrame)>;

/// Cuts a file into frames, and those into the fields of its events. What is no event, as in a damaged
/// packet, is kept as it is. Returns the number of events.
uint64_t split_file(const ctf::TraceFile& file, const FrameSink& take);

void split_bytes(std::string_view bytes, const FrameSink& take);

}  // namespace furrow::pack
