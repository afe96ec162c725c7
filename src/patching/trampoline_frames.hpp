#pragma once

#include "patching/trampolines.hpp"

namespace furrow::patching {

/// Adds what lets unwinders and debuggers get out of the trampolines, and notes it in `header`.
void write_unwind_tables(Assembler& area, const Trampolines& trampolines, shm::hooks::AreaHeader& header);

}  // namespace furrow::patching
