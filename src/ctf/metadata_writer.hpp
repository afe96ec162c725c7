#pragma once

#include <string>

#include "ctf/trace_class.hpp"

// Metadata is written in pieces, each to be appended to the file: the preamble first, and a stream class
// before its event classes. Bytes that are not UTF-8 become U+FFFD. A field class that TSDL cannot express
// is an Error.
namespace furrow::ctf {

class MetadataWriter {
public:
    virtual ~MetadataWriter() = default;

    /// The trace's identity, environment, packet header and clocks; not its stream classes.
    virtual std::string preamble(const TraceClass& trace) const = 0;
    /// Without its event classes.
    virtual std::string stream_class(const StreamClass& stream) const = 0;
    virtual std::string event_class(uint64_t stream_class_id, const EventClass& event) const = 0;

    /// All the pieces.
    std::string whole(const TraceClass& trace) const {
        std::string text = preamble(trace);
        for (const StreamClass& stream : trace.streams) {
            text += stream_class(stream);
            for (const EventClass& event : stream.events) text += event_class(stream.id, event);
        }
        return text;
    }
};

const MetadataWriter& tsdl_writer();
const MetadataWriter& ctf2_writer();

inline const MetadataWriter& metadata_writer(Format format) {
    return format == Format::ctf_2 ? ctf2_writer() : tsdl_writer();
}

}  // namespace furrow::ctf
