// The input is an entry of a registry, whatever its checksum.

#include "collector/drain/catalog.hpp"
#include "ctf/metadata/metadata.hpp"
#include "ctf/metadata_writer.hpp"
#include "filter/compiler.hpp"
#include "shm/operands.hpp"
#include "support/descriptions.hpp"
#include "target.hpp"

namespace furrow::fuzz::registry_target {

void run(std::string_view input) {
    static const std::string filter = filter::compile("size && at.x && at.text && pair[1] && _rest_length");
    const std::string entry = testing::with_valid_header(input, shm::Magic::registry);
    collector::Catalog catalog;
    catalog.add(std::string(input) + entry + testing::describe_event("after:it", {}));
    require(!catalog.events().empty(), "damage does not hide the entries that follow");

    const filter::Program program = *filter::Program::check(filter);
    for (size_t number = 0; number < program.reference_count(); ++number) {
        const auto operand = shm::find_operand(shm::Blob(entry), program, number);
        require(!operand || operand->field <= entry.size() / sizeof(shm::FieldEntry),
                "an operand is one of the fields");
    }
    for (const ctf::Format format : {ctf::Format::ctf_1_8, ctf::Format::ctf_2}) {
        const ctf::MetadataWriter& writer = ctf::metadata_writer(format);
        std::string text = writer.preamble(collector::class_of_trace(
            {.name = "", .format = format, .host = "", .created = "", .boot_id = ""},
            {"set", 0, catalog.process()}));
        text += writer.stream_class(collector::class_of_channel({}, 0, {}, {}));
        for (const auto& event : catalog.events()) text += writer.event_class(0, event.layout.event_class);
        const ctf::Metadata metadata = ctf::parse_metadata(text);
        require(metadata.faults.empty(), metadata.faults.empty() ? "" : metadata.faults[0].c_str());
    }
}

std::vector<std::string> seeds() { return {testing::describe_every_shape()}; }

const bool is_added = add_target("registry", {run, seeds});

}  // namespace furrow::fuzz::registry_target
