#pragma once

#include <memory>
#include <string>
#include <vector>

#include "shm/hooks.hpp"

namespace furrow::patching {

using shm::hooks::Kind;
using shm::hooks::Operand;

/// An event whose fields a hook reads from registers and memory. Without a name it is none, and only has
/// operands.
struct Capture {
    struct Field {
        std::string name;
        Operand operand;
    };

    std::string event;
    std::vector<Field> fields;
};

/// What becomes a shm::hooks::Site.
struct Hook {
    /// Of the instruction that it comes before.
    uint64_t address = 0;
    Kind kind = Kind::entry;
    uint8_t marks = 0;
    uint64_t function = 0;
    uint64_t function_size = 0;
    uint32_t name = 0;
    std::shared_ptr<const Capture> arguments = {};
    std::shared_ptr<const Capture> result = {};

    /// A loop that leads back to the function's first instruction goes past such a hook.
    bool is_at_start() const {
        return kind == Kind::entry || kind == Kind::caught || kind == Kind::long_jump ||
               kind == Kind::loader || kind == Kind::detour;
    }
};

}  // namespace furrow::patching
