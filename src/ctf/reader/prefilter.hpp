#pragma once

#include <vector>

#include "ctf/reader/event.hpp"
#include "filter/program.hpp"

namespace furrow::ctf {

/// A filter's tests, fitted to one event class: a comparison with a constant becomes a check that the
/// field's stored bits lie in a range. A search spends most of its time here.
class Prefilter {
public:
    enum class Verdict : uint8_t { accept, reject };

    /// Gives the same verdict on every event.
    explicit Prefilter(Verdict verdict);
    /// `fields` has, for each reference, its node if the event's own frame locates it, or else null.
    /// `program` must have only tests, and outlive this.
    Prefilter(const filter::Program& program, const std::vector<const Node*>& fields);
    // The tests point at each other.
    Prefilter(Prefilter&&) = default;
    Prefilter& operator=(Prefilter&&) = default;

    /// `run_test(number)` gives the successor of a test of the program that could not be fitted.
    template <typename RunTest>
    [[gnu::always_inline]] bool passes(const Event& event, RunTest&& run_test) const {
        for (const Test* test = entry_;;) {
            const auto address = [&] {
                return reinterpret_cast<const char*>(event.origin + event.frame[test->slot] / 8 +
                                                     test->offset);
            };
            bool holds = false;
            if (test->form == Form::integer) {
                holds = test->holds_for_integer(io::load_little_endian(address()));
            } else if (test->form == Form::real) {
                holds = test->holds_for_real(io::load_little_endian(address()));
            } else if (test->form == Form::text) {
                holds = event.frame[test->slot + 1] == test->text.size() &&
                        std::memcmp(address(), test->text.data(), test->text.size()) == 0;
            } else if (test->form == Form::unfitted) {
                test = find(run_test(static_cast<unsigned>(test - tests_.data())));
                continue;
            } else {
                return test->form == Form::accept;
            }
            if (holds) {
                // Keeps this a branch, so that the processor can start on the next test before this one ends.
                asm volatile("");
                test = test->if_true;
            } else {
                test = test->if_false;
            }
            if (test->form == Form::reject) return false;
        }
    }

    /// For the event whose cells are at `frame`. False if it would take more than a look at numbers, and at
    /// the sizes and first bytes of strings.
    [[gnu::always_inline]] bool surely_rejects(uintptr_t origin, const uint64_t* frame) const {
        const Test* test = entry_;
        while (test->form <= Form::text) {
            const uint64_t* cells = frame + test->slot;
            const uint64_t word =
                io::load_little_endian(reinterpret_cast<const char*>(origin + cells[0] / 8 + test->offset));
            if (test->form == Form::text) {
                if (cells[1] == test->text.size() && (word & test->mask) == test->lowest) return false;
            } else if (test->form == Form::integer ? test->holds_for_integer(word)
                                                   : test->holds_for_real(word)) {
                // As above.
                asm volatile("");
                test = test->if_true;
                continue;
            }
            test = test->if_false;
        }
        return test->form == Form::reject;
    }

private:
    enum class Form : uint8_t { integer, real, text, unfitted, accept, reject };

    struct Test {
        Form form = Form::unfitted;
        uint32_t slot = 0;
        /// In bytes.
        uint64_t offset = 0;
        const Test* if_true = nullptr;
        const Test* if_false = nullptr;
        // The range of an integer wraps around within `mask`, so it serves both signs.
        uint64_t mask = 0;
        uint64_t lowest = 0;
        uint64_t span = 0;
        double lowest_real = 0;
        double highest_real = 0;
        /// `lowest` has its first eight bytes, which `mask` covers.
        std::string_view text = {};

        bool holds_for_integer(uint64_t bits) const { return ((bits - lowest) & mask) <= span; }
        bool holds_for_real(uint64_t bits) const {
            return std::bit_cast<double>(bits) <= highest_real && std::bit_cast<double>(bits) >= lowest_real;
        }
    };

    static void fit_integer(Test& test, const FieldClass& type, uint8_t relation, int64_t constant);
    static void fit_real(Test& test, uint8_t relation, double constant);
    Test fit(const filter::Program& program, unsigned number, const std::vector<const Node*>& fields) const;

    const Test* find(unsigned label) const {
        return &tests_[label < filter::bytecode::reject    ? label
                       : label == filter::bytecode::reject ? tests_.size() - 1
                                                           : tests_.size() - 2];
    }

    /// The program's, then one that accepts and one that rejects.
    std::vector<Test> tests_;
    const Test* entry_ = nullptr;
};

}  // namespace furrow::ctf
