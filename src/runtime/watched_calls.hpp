#pragma once

namespace furrow::runtime {

/// Stands in front of the functions of libc that the runtime has to know of, to do no harm: those that change
/// a thread's privileges, share its storage with a child, jump out of an event, or lock all memory. Call it
/// once, when the library is loaded.
void watch_programs_calls() noexcept;

}  // namespace furrow::runtime
