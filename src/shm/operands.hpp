#pragma once

#include <optional>

#include "filter/program.hpp"
#include "shm/blob.hpp"

namespace furrow::shm {

/// Where a filter finds one of its references, for one kind of event.
struct Operand {
    enum class Source : uint8_t { integer, other_number, string, text, element, count, context, application };

    Source source;
    uint8_t number_size = 0;
    uint16_t flags = 0;
    /// An index among the fields that have a value; for a context, its ContextKind.
    uint32_t field = 0;
    /// The array index, for Source::element.
    uint64_t index = 0;
};

/// Nothing if the event has no such field, or no filter can use it. Programs and tools must agree on this.
std::optional<Operand> find_operand(const Blob& description, const filter::Program& program,
                                    size_t reference_number) noexcept;

}  // namespace furrow::shm
