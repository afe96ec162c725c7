#pragma once

#include "ctf/metadata/metadata.hpp"
#include "ctf/reader/cursor.hpp"
#include "export/lines/csv_format.hpp"
#include "export/lines/json_format.hpp"
#include "export/lines/text_format.hpp"
#include "target.hpp"

// What the reader's targets share.
namespace furrow::fuzz {

/// Compiles all that can be compiled from metadata.
inline void use_metadata(ctf::Metadata metadata) {
    require(metadata.trace || !metadata.faults.empty(), "refused metadata comes with a cause");
    if (!metadata.trace) return;
    const auto layout = ctf::compile_layout(std::move(*metadata.trace));
    for (const auto& [id, stream] : layout->streams) {
        for (const ctf::EventLayout& event : stream.events) {
            exports::text_format({})->plan(layout->type, event);
            exports::csv_format({&event}, true)->plan(layout->type, event);
        }
    }
}

inline std::string print(ctf::Catalog& catalog, const exports::LineFormat& format,
                         const ctf::Selection& selection = {}) {
    exports::LinePrinter printer(format);
    ctf::ByteBuffer text;
    ctf::Cursor cursor(catalog, selection);
    while (const ctf::Event* event = cursor.next()) printer.consume(*event, text);
    return std::string(text.view());
}

}  // namespace furrow::fuzz
