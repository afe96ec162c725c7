#pragma once

#include <furrow/detail/abi.h>

#include "runtime/contexts.hpp"
#include "shm/operands.hpp"

namespace furrow::runtime {

/// A rule's filter, bound to the fields of one type of event.
class Filter {
public:
    /// Keeps a copy of `bytecode`. Returns false if the filter can never hold for such an event: it is not
    /// well formed, or uses a field that the event lacks. Also if there is no memory.
    bool bind(std::string_view bytecode, const shm::Blob& description) noexcept;

    /// Makes this a filter that rejects every event.
    void reject_all() noexcept { program_ = filter::Program::rejecting(); }

    /// May measure the strings among `values`, and store their lengths there.
    [[gnu::always_inline]] bool accepts(furrow_value* values, const Origin& origin) const noexcept {
        return program_.evaluate([&](size_t number) __attribute__((always_inline)) {
            const shm::Operand& operand = operands_[number];
            if (operand.source == shm::Operand::Source::integer) [[likely]]
                return filter::Value::of_unsigned(values[operand.field].bits);
            return load(operand, values, origin);
        });
    }

    const filter::Program& program() const noexcept { return program_; }
    const shm::Operand& operand(size_t reference) const noexcept { return operands_[reference]; }

    /// The binding's next filter. An event passes if any filter of the list accepts it.
    Filter* next = nullptr;

private:
    filter::Value load(const shm::Operand& operand, furrow_value* values,
                       const Origin& origin) const noexcept;

    filter::Program program_;
    Vector<shm::Operand> operands_;
    /// By the `field` of an operand that is an application's context.
    Vector<ApplicationName> application_names_;
    Vector<char> bytecode_;
};

}  // namespace furrow::runtime
