// A line of /tmp/perf-PID.map.

#include "sampler/jit_map.hpp"
#include "target.hpp"

namespace furrow::fuzz::jit_map_target {

void run(std::string_view input) {
    const std::optional<sampler::JitSymbol> symbol = sampler::parse_jit_line(input);
    if (!symbol) return;
    require(symbol->address + symbol->size > symbol->address, "a symbol covers some addresses");
    require(!symbol->name.empty() && input.find(symbol->name) != std::string_view::npos,
            "its name is from the line");
}

std::vector<std::string> seeds() {
    return {"7f00a0 1c JS:*fib /a b.js:1:2", "0x00007f0010 0x0000b8 void A.b(int)\r"};
}

const bool is_added = add_target("jit_map", {run, seeds});

}  // namespace furrow::fuzz::jit_map_target
