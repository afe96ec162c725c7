// The input is taken as an expression, and as a compiled program.

#include "filter/compiler.hpp"
#include "os/error.hpp"
#include "target.hpp"

namespace furrow::fuzz::filter_target {
namespace {

using filter::Value;

void evaluate(const filter::Program& program) {
    for (size_t number = 0; number < program.reference_count(); ++number)
        filter::spell(program, program.reference(number));
    const Value values[] = {Value::of_signed(-3), Value::of_real(0.5), Value::of_text("a*b"),
                            Value::of_unsigned(63), Value::absent()};
    for (size_t shift = 0; shift < std::size(values); ++shift) {
        program.evaluate([&](size_t number) {
            require(number < program.reference_count(), "a checked program loads only its own references");
            return values[(number + shift) % std::size(values)];
        });
    }
}

}  // namespace

void run(std::string_view input) {
    if (const auto program = filter::Program::check(input)) evaluate(*program);
    try {
        const std::string bytes = filter::compile(input);
        const auto program = filter::Program::check(bytes);
        require(program.has_value(), "what the compiler writes passes the check");
        evaluate(*program);
    } catch (const UsageError& error) {
        require(std::string_view(error.what()).starts_with("invalid filter"), "a mistake is explained");
    }
}

std::vector<std::string> seeds() {
    std::vector<std::string> inputs;
    for (const std::string& expression : read_seeds(FURROW_FUZZ_SEEDS "/filter"))
        inputs.insert(inputs.end(), {expression, filter::compile(expression)});
    return inputs;
}

const bool is_added = add_target("filter", {run, seeds});

}  // namespace furrow::fuzz::filter_target
