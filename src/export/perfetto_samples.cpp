#include "export/perfetto_samples.hpp"

#include <filesystem>

#include "export/perfetto_interner.hpp"

namespace furrow::exports::perfetto {

using protozero::pbf_builder;

uint64_t SampleSequence::id_of_string(InternedData table, const std::string& text) {
    const auto [entry, is_new] = strings_.try_emplace({table, text}, strings_.size() + 1);
    if (!is_new) return entry->second;
    std::string scratch;
    pbf_builder<InternedData> data(definitions_);
    pbf_builder<InternedEntry> message(data, table);
    message.add_uint64(InternedEntry::iid, entry->second);
    message.add_string(InternedEntry::text, std::string(as_utf8(text, scratch)));
    return entry->second;
}

uint64_t SampleSequence::id_of_mapping(const std::string& binary) {
    const auto [entry, is_new] = mappings_.try_emplace(binary, mappings_.size() + 1);
    if (!is_new) return entry->second;
    const uint64_t build_id = id_of_string(InternedData::build_ids, "");
    std::vector<uint64_t> parts;
    for (const std::filesystem::path& part : std::filesystem::path(binary).relative_path())
        parts.push_back(id_of_string(InternedData::mapping_paths, part));
    pbf_builder<InternedData> data(definitions_);
    pbf_builder<Mapping> message(data, InternedData::mappings);
    message.add_uint64(Mapping::iid, entry->second);
    message.add_uint64(Mapping::build_id, build_id);
    for (const uint64_t part : parts) message.add_uint64(Mapping::path_string_ids, part);
    return entry->second;
}

uint64_t SampleSequence::id_of_frame(const symbols::Frame& frame) {
    const auto [entry, is_new] = frames_.try_emplace(&frame, frames_.size() + 1);
    if (!is_new) return entry->second;
    const uint64_t name = id_of_string(InternedData::function_names, frame.name());
    const uint64_t mapping = id_of_mapping(frame.binary);
    pbf_builder<InternedData> data(definitions_);
    pbf_builder<StackFrame> message(data, InternedData::frames);
    message.add_uint64(StackFrame::iid, entry->second);
    message.add_uint64(StackFrame::function_name_id, name);
    message.add_uint64(StackFrame::mapping_id, mapping);
    message.add_uint64(StackFrame::rel_pc, frame.address);
    return entry->second;
}

uint64_t SampleSequence::id_of_stack(const symbols::Frames& stack) {
    const auto [entry, is_new] = stacks_.try_emplace(stack, stacks_.size() + 1);
    if (!is_new) return entry->second;
    std::vector<uint64_t> outermost_first;
    for (auto frame = stack.rbegin(); frame != stack.rend(); ++frame)
        outermost_first.push_back(id_of_frame(**frame));
    pbf_builder<InternedData> data(definitions_);
    pbf_builder<Callstack> message(data, InternedData::callstacks);
    message.add_uint64(Callstack::iid, entry->second);
    for (const uint64_t frame : outermost_first) message.add_uint64(Callstack::frame_ids, frame);
    return entry->second;
}

std::string SampleSequence::packet_of(int64_t time, int32_t pid, int32_t tid, const symbols::Frames& stack) {
    const uint32_t flags = stacks_.empty() ? state_cleared | needs_state : needs_state;
    const uint64_t stack_id = id_of_stack(stack);
    std::string bytes;
    {
        pbf_builder<Trace> trace(bytes);
        pbf_builder<TracePacket> packet(trace, Trace::packet);
        packet.add_uint32(TracePacket::trusted_packet_sequence_id, 2);
        packet.add_uint32(TracePacket::sequence_flags, flags);
        packet.add_uint64(TracePacket::timestamp, static_cast<uint64_t>(std::max<int64_t>(time, 0)));
        if (!definitions_.empty())
            packet.add_message(TracePacket::interned_data, std::exchange(definitions_, {}));
        pbf_builder<PerfSample> sample(packet, TracePacket::perf_sample);
        sample.add_int32(PerfSample::pid, pid);
        sample.add_int32(PerfSample::tid, tid);
        sample.add_uint64(PerfSample::callstack_iid, stack_id);
    }
    return bytes;
}

}  // namespace furrow::exports::perfetto
