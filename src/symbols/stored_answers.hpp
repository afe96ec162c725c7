#pragma once

#include <array>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "symbols/frame.hpp"

namespace furrow::symbols {

/// What a Symbolizer has said about the addresses of a trace, so that it can say the same without the
/// binaries. docs/packed-traces.md specifies the bytes.
class StoredAnswers {
public:
    /// The methods of Symbolizer. The numbers are stored.
    enum class Question : uint8_t {
        frames_of_call,
        frames_at,
        function_at,
        function_around,
        has_lines,
        variable_at,
        offset_in_function,
        is_never_inlined_in_itself,
        is_call_outside,
        is_inlined_outside,
        symbol_at,
    };
    struct Answer {
        /// Their addresses are not stored, nor their authors, which depend on the options of a report.
        Frames frames = {};
        std::string text = {};
        /// The address of the frames, a truth, or one more than an offset.
        uint64_t number = 0;
    };
    static constexpr size_t max_locations = 3;

    bool empty() const { return answers_.empty(); }
    /// Null if there is none.
    const Answer* find(Question question, std::span<const Location> locations);
    /// The answer's frames must outlast this.
    void add(Question question, std::span<const Location> locations, Answer answer);

    /// By binary, then by the number of a Problem::Kind.
    std::map<std::string, std::map<uint8_t, std::string>> problems;

    std::string encode() const;
    /// Adds to what it has. Throws an Error if the bytes are damaged.
    void decode(std::string_view bytes);

private:
    /// A module's number, or zero for none, and an offset or address.
    using Place = std::pair<uint64_t, uint64_t>;
    using Key = std::pair<Question, std::array<Place, max_locations>>;

    Key key_of(Question question, std::span<const Location> locations);
    uint64_t number_of(const std::string& module);

    std::map<std::string, uint64_t> modules_;
    std::map<const Module*, uint64_t> known_modules_;
    /// Those that were decoded.
    std::deque<Frame> frames_;
    std::map<Key, Answer> answers_;
};

}  // namespace furrow::symbols
