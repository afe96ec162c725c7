#pragma once

#include <nlohmann/json.hpp>

#include <map>
#include <random>

#include "ctf/trace_class.hpp"

namespace furrow::testing {

/// Random types, a stream of random values of them, and what a reader should make of it. The encoding is done
/// bit by bit, and shares nothing with the decoder.
class RandomTrace {
public:
    /// Only CTF 2 gets the types that CTF 1.8 lacks, and empty strings, which babeltrace2 2.0 misprints.
    RandomTrace(unsigned seed, ctf::Format format);

    ctf::TraceClass type;
    std::string stream;
    /// As `furrow view --format=jsonl` gives them.
    std::vector<nlohmann::json> events;

private:
    using Members = std::vector<ctf::Member>;

    uint64_t below(uint64_t bound) { return random_() % bound; }
    std::string new_name(const std::string& stem) { return stem + std::to_string(names_++); }

    ctf::FieldClass number_type(ctf::Kind kind, unsigned bits, bool is_signed);
    ctf::FieldClass sized_type(ctf::FieldClass sized, Members& siblings);
    ctf::FieldClass choice_type(Members& siblings, unsigned depth);
    ctf::FieldClass ctf2_type(Members& siblings, unsigned depth);
    /// Adds to `siblings` the lengths and selectors that it needs.
    ctf::FieldClass any_type(Members& siblings, unsigned depth);
    ctf::FieldClass structure_type(unsigned depth);
    void make_classes();

    void align(uint64_t boundary);
    void put_bits(uint64_t value, unsigned bits, ctf::ByteOrder order);
    void put_number(const ctf::FieldClass& field, uint64_t value);
    nlohmann::json put_integer(const ctf::FieldClass& field, const std::string& name);
    nlohmann::json put_real(const ctf::FieldClass& field);
    nlohmann::json put_text(const ctf::FieldClass& field, uint64_t bytes);
    nlohmann::json put(const ctf::FieldClass& field, const std::string& name = "");
    void put_event();
    void put_packet();

    std::mt19937_64 random_;
    bool is_ctf2_;
    /// Of the numbers that share bytes.
    ctf::ByteOrder order_;
    unsigned names_ = 0;
    /// The latest value of each integer, by its name, which is unique.
    std::map<std::string, uint64_t> values_;
    std::string packet_;
    uint64_t position_ = 0;
    uint64_t time_ = 0;
};

}  // namespace furrow::testing
