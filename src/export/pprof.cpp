#include "export/pprof.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <protozero/pbf_builder.hpp>

#include "analysis/model/containers.hpp"
#include "export/perfetto_interner.hpp"
#include "os/error.hpp"

namespace furrow::exports {
namespace {

// The numbers of the fields.
enum class PprofField : uint32_t {
    sample_type = 1,
    sample,
    mapping,
    location,
    function,
    string_table,
    time_nanos = 9,
    duration_nanos,
    default_sample_type = 14
};
enum class PprofValueType : uint32_t { type = 1, unit };
enum class PprofSample : uint32_t { location_id = 1, value };
enum class PprofMapping : uint32_t {
    id = 1,
    filename = 5,
    has_functions = 7,
    has_filenames,
    has_line_numbers,
    has_inline_frames
};
enum class PprofLocation : uint32_t { id = 1, mapping_id, address, line };
enum class PprofLine : uint32_t { function_id = 1, line };
enum class PprofFunction : uint32_t { id = 1, name, filename = 4 };

class PprofBuilder {
public:
    explicit PprofBuilder(std::string& bytes) : profile_(bytes) { id_of(""); }

    void add(const PprofProfile& profile, ctf::TimeRange time) {
        for (const PprofProfile::ValueType& type : profile.types) {
            const int64_t ids[] = {id_of(type.name), id_of(type.unit)};
            protozero::pbf_builder<PprofValueType> message(profile_, PprofField::sample_type);
            message.add_int64(PprofValueType::type, ids[0]);
            message.add_int64(PprofValueType::unit, ids[1]);
        }
        profile_.add_int64(PprofField::default_sample_type, id_of(profile.types[profile.usual_type].name));
        profile_.add_int64(PprofField::time_nanos, time.begin);
        profile_.add_uint64(PprofField::duration_nanos, analysis::elapsed(time.begin, time.end));
        // Readers take the first mapping for the program, which is where stacks start.
        if (!profile.stacks.empty() && !profile.stacks[0].frames.empty())
            mapping_of(profile.stacks[0].frames.back()->binary);
        for (const PprofProfile::Stack& stack : profile.stacks) add_sample(stack);
    }

private:
    /// Messages are written in turn, so whatever one refers to is added before it is opened.
    int64_t id_of(std::string_view text) {
        const auto [entry, is_new] =
            strings_.try_emplace(std::string(perfetto::as_utf8(text, scratch_)), strings_.size());
        if (is_new) profile_.add_string(PprofField::string_table, entry->first);
        return entry->second;
    }

    uint64_t mapping_of(const std::string& binary) {
        const int64_t name = id_of(binary);
        const auto [entry, is_new] = mappings_.try_emplace(name, mappings_.size() + 1);
        if (!is_new) return entry->second;
        protozero::pbf_builder<PprofMapping> message(profile_, PprofField::mapping);
        message.add_uint64(PprofMapping::id, entry->second);
        message.add_int64(PprofMapping::filename, name);
        for (const PprofMapping flag : {PprofMapping::has_functions, PprofMapping::has_filenames,
                                        PprofMapping::has_line_numbers, PprofMapping::has_inline_frames})
            message.add_bool(flag, true);
        return entry->second;
    }

    uint64_t function_of(const symbols::Frame& frame) {
        const std::pair key{id_of(frame.name()), id_of(frame.file)};
        const auto [entry, is_new] = functions_.try_emplace(key, functions_.size() + 1);
        if (!is_new) return entry->second;
        protozero::pbf_builder<PprofFunction> message(profile_, PprofField::function);
        message.add_uint64(PprofFunction::id, entry->second);
        message.add_int64(PprofFunction::name, key.first);
        message.add_int64(PprofFunction::filename, key.second);
        return entry->second;
    }

    /// `frames` are those of one address: any inlined ones, and then the function that they are in.
    uint64_t location_of(const symbols::Frames& frames) {
        const auto [entry, is_new] = locations_.try_emplace(frames, locations_.size() + 1);
        if (!is_new) return entry->second;
        std::vector<uint64_t> functions;
        for (const symbols::Frame* frame : frames) functions.push_back(function_of(*frame));
        const uint64_t mapping = mapping_of(frames.back()->binary);
        protozero::pbf_builder<PprofLocation> message(profile_, PprofField::location);
        message.add_uint64(PprofLocation::id, entry->second);
        message.add_uint64(PprofLocation::mapping_id, mapping);
        for (size_t place = 0; place < frames.size(); ++place) {
            protozero::pbf_builder<PprofLine> line(message, PprofLocation::line);
            line.add_uint64(PprofLine::function_id, functions[place]);
            line.add_int64(PprofLine::line, frames[place]->line);
        }
        return entry->second;
    }

    void add_sample(const PprofProfile::Stack& stack) {
        std::vector<uint64_t> locations;
        symbols::Frames same_address;
        for (const symbols::Frame* const& frame : stack.frames) {
            same_address.push_back(frame);
            if (!frame->is_inlined || &frame == &stack.frames.back())
                locations.push_back(location_of(std::exchange(same_address, {})));
        }
        protozero::pbf_builder<PprofSample> message(profile_, PprofField::sample);
        message.add_packed_uint64(PprofSample::location_id, locations.begin(), locations.end());
        message.add_packed_uint64(PprofSample::value, stack.values.begin(), stack.values.end());
    }

    protozero::pbf_builder<PprofField> profile_;
    std::unordered_map<std::string, int64_t> strings_;
    std::map<int64_t, uint64_t> mappings_;
    std::map<std::pair<int64_t, int64_t>, uint64_t> functions_;
    std::map<symbols::Frames, uint64_t> locations_;
    std::string scratch_;
};

std::string gzipped(std::string_view bytes) {
    constexpr int window_with_gzip_header = 15 + 16;
    z_stream stream{};
    if (bytes.size() > INT32_MAX || deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                                                 window_with_gzip_header, 8, Z_DEFAULT_STRATEGY) != Z_OK)
        throw Error("the profile is over 2 GiB, which pprof cannot read");
    std::string packed(deflateBound(&stream, bytes.size()), '\0');
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = static_cast<uInt>(bytes.size());
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = static_cast<uInt>(packed.size());
    deflate(&stream, Z_FINISH);
    packed.resize(stream.total_out);
    deflateEnd(&stream);
    return packed;
}

}  // namespace

void write_pprof(const PprofProfile& profile, ctf::TimeRange time, io::Output& output) {
    std::string bytes;
    PprofBuilder(bytes).add(profile, time);
    output.write_through(gzipped(bytes));
}

}  // namespace furrow::exports
