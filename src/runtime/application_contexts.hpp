#pragma once

#include <furrow/context.h>

#include "runtime/threads.hpp"

namespace furrow::runtime {

/// What the program's reader gives, with a known type and no null string; no value if it has registered none.
/// `key` is the checksum of "provider:name". For a Reader.
furrow_context_value read_application_context(ThreadState& thread, uint64_t key) noexcept;

}  // namespace furrow::runtime
