// The input is the value of an option that takes a size or a time.

#include "text/quantity.hpp"

#include "os/error.hpp"
#include "target.hpp"

namespace furrow::fuzz::quantity_target {

void run(std::string_view input) {
    text::read_nanoseconds(input, 1'000'000'000);
    for (const auto parse : {text::parse_size, text::parse_microseconds}) {
        try {
            const uint64_t value = parse(input, "--option");
            require(parse(std::to_string(value), "--option") == value, "the plain number means the same");
        } catch (const UsageError& error) {
            require(std::string_view(error.what()).starts_with("--option"), "a refusal names the option");
        }
    }
}

std::vector<std::string> seeds() {
    return {"0x1000", "1.5 GiB", "4mb", "1h30m0.25s", "18446744073709551615"};
}

const bool is_added = add_target("quantity", {run, seeds});

}  // namespace furrow::fuzz::quantity_target
