#pragma once

#include <furrow/context.h>

#include <string_view>

#include "runtime/threads.hpp"

namespace furrow::runtime {

/// The name of an application's context, ready to be looked up.
struct ApplicationName {
    /// From "provider:name".
    static ApplicationName of(std::string_view name) noexcept;

    uint64_t key;
    uint64_t provider_key;
    /// With "$app." and a null byte.
    char text[264];
};

/// What the program's reader gives, with a known type and no null string; no value if it has registered none.
/// For an EpochGuard.
furrow_context_value read_application_context(ThreadState& thread, const ApplicationName& name) noexcept;

}  // namespace furrow::runtime
