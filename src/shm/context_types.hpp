#pragma once

#include <algorithm>
#include <string_view>

#include "shm/layout.hpp"

namespace furrow::shm {

/// How a context is stored in a record, and in the trace. Names and types are LTTng's.
struct ContextType {
    enum Form : uint8_t { signed_number, unsigned_number, text, tagged };

    ContextKind kind;
    /// Empty for the kinds whose contexts each have their own name.
    std::string_view name;
    Form form;
    uint8_t size;  // bytes; 0 if it varies
};

inline constexpr ContextType context_types[] = {
    {ContextKind::vpid, "vpid", ContextType::signed_number, 4},
    {ContextKind::vtid, "vtid", ContextType::signed_number, 4},
    {ContextKind::procname, "procname", ContextType::text, 17},
    {ContextKind::pthread_id, "pthread_id", ContextType::unsigned_number, 8},
    {ContextKind::vuid, "vuid", ContextType::unsigned_number, 4},
    {ContextKind::veuid, "veuid", ContextType::unsigned_number, 4},
    {ContextKind::vsuid, "vsuid", ContextType::unsigned_number, 4},
    {ContextKind::vgid, "vgid", ContextType::unsigned_number, 4},
    {ContextKind::vegid, "vegid", ContextType::unsigned_number, 4},
    {ContextKind::vsgid, "vsgid", ContextType::unsigned_number, 4},
    {ContextKind::cgroup_ns, "cgroup_ns", ContextType::unsigned_number, 8},
    {ContextKind::ipc_ns, "ipc_ns", ContextType::unsigned_number, 8},
    {ContextKind::mnt_ns, "mnt_ns", ContextType::unsigned_number, 8},
    {ContextKind::net_ns, "net_ns", ContextType::unsigned_number, 8},
    {ContextKind::pid_ns, "pid_ns", ContextType::unsigned_number, 8},
    {ContextKind::time_ns, "time_ns", ContextType::unsigned_number, 8},
    {ContextKind::user_ns, "user_ns", ContextType::unsigned_number, 8},
    {ContextKind::uts_ns, "uts_ns", ContextType::unsigned_number, 8},
    {ContextKind::ip, "ip", ContextType::unsigned_number, 8},
    {ContextKind::cpu_id, "cpu_id", ContextType::signed_number, 4},
    {ContextKind::counter, "", ContextType::unsigned_number, 8},
    {ContextKind::application, "", ContextType::tagged, 0},
};

inline constexpr std::string_view application_prefix = "$app.";

constexpr bool is_identifier(std::string_view name) noexcept {
    const auto is_letter = [](char each) {
        return each == '_' || ((each | 0x20) >= 'a' && (each | 0x20) <= 'z');
    };
    const auto fits = [&](char each) { return is_letter(each) || (each >= '0' && each <= '9'); };
    return !name.empty() && is_letter(name[0]) && std::all_of(name.begin(), name.end(), fits);
}

/// Whether `name` has the form "provider:name", which follows `application_prefix`.
constexpr bool is_application_name(std::string_view name) noexcept {
    const size_t colon = name.find(':');
    return colon != std::string_view::npos && name.size() < 256 && is_identifier({name.data(), colon}) &&
           is_identifier({name.data() + colon + 1, name.size() - colon - 1});
}

/// The bytes that follow each ValueTag but `string`.
inline constexpr uint8_t tagged_sizes[] = {0, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8};
static_assert(std::size(tagged_sizes) == static_cast<size_t>(ValueTag::string));

constexpr bool is_constant_in_thread(ContextKind kind) noexcept { return kind < ContextKind::ip; }

constexpr const ContextType* find_context(ContextKind kind) noexcept {
    for (const ContextType& type : context_types) {
        if (type.kind == kind) return &type;
    }
    return nullptr;
}

constexpr const ContextType* find_context(std::string_view name) noexcept {
    for (const ContextType& type : context_types) {
        if (!name.empty() && type.name == name) return &type;
    }
    return nullptr;
}

}  // namespace furrow::shm
