// A file of suppressions in LeakSanitizer's format.

#include "symbols/suppressions.hpp"

#include "os/error.hpp"
#include "target.hpp"

namespace furrow::fuzz::suppressions_target {

void run(std::string_view input) {
    try {
        for (const symbols::Suppression& suppression : symbols::parse_suppressions(input, "known.txt")) {
            const std::string& pattern = suppression.pattern();
            require(!pattern.empty() && input.find(pattern) != std::string_view::npos,
                    "a pattern is from the file");
            const symbols::Frame named{.function = pattern};
            require(suppression.matches({&named}) || pattern.starts_with('^') || pattern.ends_with('$'),
                    "a pattern matches its own text");
            const symbols::Frame nameless;
            require(!suppression.matches({&nameless}), "none matches a frame without names");
        }
    } catch (const Error& error) {
        require(std::string_view(error.what()).starts_with("known.txt:"), "an error names its place");
    }
}

std::vector<std::string> seeds() {
    return {"# Known\nleak:libfontconfig.so\n\n  leak:^shop::Cart::*(int)$\n",
            "\xEF\xBB\xBFleak:a\\*b\r\nleak:^$\r\nleak:^", "race:main\n", "{\n  name\n  Memcheck:Leak\n}\n"};
}

const bool is_added = add_target("suppressions", {run, seeds});

}  // namespace furrow::fuzz::suppressions_target
