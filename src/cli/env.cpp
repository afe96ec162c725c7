#include <fmt/core.h>

#include "cli/commands.hpp"
#include "control/search_paths.hpp"
#include "text/printable.hpp"

namespace furrow::cli {

int run_env(Arguments arguments) {
    Options(
        "env",
        "Print the shell commands that make compilers and programs find Furrow, also under LTTng's names.",
        "  eval \"$(furrow env)\"\n  cc shop.c -o shop -lfurrow")
        .parse(arguments);
    for (const control::SearchPath& path : control::all_search_paths()) {
        fmt::print("export {}={}\n", path.variable, text::shell_word(path.value));
    }
    return 0;
}

}  // namespace furrow::cli
