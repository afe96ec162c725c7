#include "report/html/shell.hpp"

#ifdef FURROW_PAGE_FILE
#define FURROW_PAGE_BYTES ".incbin \"" FURROW_PAGE_FILE "\"\n"
#else
#define FURROW_PAGE_BYTES ""
#endif

// The assembler reads the file, which saves turning it into source.
asm(".pushsection .rodata\n"
    "furrow_page_shell:\n" FURROW_PAGE_BYTES
    ".byte 0\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char furrow_page_shell[];

namespace furrow::report::html {

std::string_view shell() { return furrow_page_shell; }

}  // namespace furrow::report::html
