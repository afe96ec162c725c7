#pragma once

#include <string_view>

#include "shm/layout.hpp"

namespace furrow::shm {

/// How a context is stored in a record, and in the trace. Names and types are LTTng's.
struct ContextType {
    enum Form : uint8_t { signed_number, unsigned_number, text };

    ContextKind kind;
    std::string_view name;
    Form form;
    uint8_t size;  // bytes
};

inline constexpr ContextType context_types[] = {
    {ContextKind::vpid, "vpid", ContextType::signed_number, 4},
    {ContextKind::vtid, "vtid", ContextType::signed_number, 4},
    {ContextKind::procname, "procname", ContextType::text, 17},
};

constexpr const ContextType* find_context(ContextKind kind) noexcept {
    for (const ContextType& type : context_types) {
        if (type.kind == kind) return &type;
    }
    return nullptr;
}

constexpr const ContextType* find_context(std::string_view name) noexcept {
    for (const ContextType& type : context_types) {
        if (type.name == name) return &type;
    }
    return nullptr;
}

}  // namespace furrow::shm
