#pragma once

#include <protozero/pbf_builder.hpp>

#include "export/perfetto_interner.hpp"
#include "export/track_writer.hpp"

namespace furrow::exports::perfetto {

/// Writes the fields of events as debug annotations.
class Annotator {
public:
    explicit Annotator(Interner& interner) : interner_(interner) {}

    void annotate(protozero::pbf_builder<TrackEvent>& target, const ctf::Event& event);
    void annotate(protozero::pbf_builder<TrackEvent>& target, std::string_view name, uint64_t value);

private:
    using Annotation = protozero::pbf_builder<DebugAnnotation>;

    void add_name(Annotation& target, std::string_view name);
    void add_text(Annotation& target, std::string_view text);
    void add_integer(Annotation& target, const ctf::Field& field);
    void add_value(Annotation& target, const ctf::Field& field);

    Interner& interner_;
    ctf::PerClass<std::vector<view::NamedField>> fields_;
    /// How many more array elements this event may have.
    size_t capacity_ = 0;
    std::string decoded_;
    std::string scratch_;
};

}  // namespace furrow::exports::perfetto
