// The input is the arguments of one of Furrow's macros, as the preprocessor quotes them.

#include "runtime/spelling.hpp"

#include "target.hpp"

namespace furrow::fuzz::spelling_target {

void run(std::string_view input) {
    size_t count = 0;
    for (std::string_view rest = input; !rest.empty(); ++count) {
        const size_t before = rest.size();
        const std::string_view argument = runtime::take_argument(rest);
        require(rest.size() < before && argument.size() <= before - rest.size(),
                "an argument is taken off the list");
        require(runtime::spelt_name(",", argument).size() <= std::max<size_t>(argument.size(), 1),
                "a name is part of it");
    }
    require(count == runtime::count_arguments(input), "the count is that of the arguments");
}

std::vector<std::string> seeds() { return {R"x("a:b,\"", errno, (total, f(1'000, ',')), (c, L'\''))x"}; }

const bool is_added = add_target("spelling", {run, seeds});

}  // namespace furrow::fuzz::spelling_target
