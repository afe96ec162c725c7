#pragma once

#include <map>
#include <protozero/pbf_builder.hpp>

#include "export/perfetto_schema.hpp"
#include "export/track_writer.hpp"

namespace furrow::exports::perfetto {

/// Makes the packets of stack samples. They have a sequence of their own, whose interned stacks last to its
/// end.
class SampleSequence {
public:
    std::string packet_of(int64_t time, int32_t pid, int32_t tid, const symbols::Frames& stack);

private:
    uint64_t id_of_string(InternedData table, const std::string& text);
    uint64_t id_of_mapping(const std::string& binary);
    uint64_t id_of_frame(const symbols::Frame& frame);
    uint64_t id_of_stack(const symbols::Frames& stack);

    /// An InternedData message of what the next packet must define.
    std::string definitions_;
    std::map<std::pair<InternedData, std::string>, uint64_t> strings_;
    std::map<std::string, uint64_t> mappings_;
    std::map<const symbols::Frame*, uint64_t> frames_;
    std::map<symbols::Frames, uint64_t> stacks_;
};

}  // namespace furrow::exports::perfetto
