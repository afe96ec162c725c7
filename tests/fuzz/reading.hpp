#pragma once

#include "ctf/metadata/metadata.hpp"
#include "ctf/reader/cursor.hpp"
#include "target.hpp"
#include "view/lines/csv_format.hpp"
#include "view/lines/json_format.hpp"
#include "view/lines/text_format.hpp"

// What the reader's targets share.
namespace furrow::fuzz {

/// Compiles all that can be compiled from metadata.
inline void use_metadata(ctf::Metadata metadata) {
    require(metadata.trace || !metadata.faults.empty(), "refused metadata comes with a cause");
    if (!metadata.trace) return;
    const auto layout = ctf::compile_layout(std::move(*metadata.trace));
    for (const auto& [id, stream] : layout->streams) {
        for (const ctf::EventLayout& event : stream.events) {
            view::text_format({})->plan(layout->type, event);
            view::csv_format({&event}, true)->plan(layout->type, event);
        }
    }
}

inline std::string print(ctf::Catalog& catalog, const view::LineFormat& format,
                         const ctf::Selection& selection = {}) {
    view::LinePrinter printer(format);
    io::ByteBuffer text;
    ctf::Cursor cursor(catalog, selection);
    while (const ctf::Event* event = cursor.next()) printer.consume(*event, text);
    return std::string(text.view());
}

}  // namespace furrow::fuzz
