#pragma once

#include <array>
#include <map>

#include "symbols/debug_info.hpp"
#include "symbols/file_search.hpp"
#include "symbols/stored_answers.hpp"

namespace furrow::symbols {

/// Why a binary's frames lack names or lines.
struct Problem {
    /// Packed traces hold these numbers.
    enum class Kind : uint8_t {
        unmapped,
        missing,
        stale,
        stripped,
        no_lines,
        unused,
        unverified,
        incomplete
    };

    Kind kind;
    /// Empty for addresses that are in no known binary.
    std::string binary;
    /// It also says what to do about the problem.
    std::string message;
};

/// What to do about stripped binaries of the distribution.
std::string advise_on_debug_packages(const std::vector<std::string>& paths);

/// Turns locations into names and lines. Files are opened when they are first needed. For one thread.
class Symbolizer {
public:
    /// Throws an Error if something in `options` cannot be used.
    explicit Symbolizer(const SearchOptions& options);

    /// The call that returns to `location`, with the inlined functions around it. Never empty.
    Frames frames_of_call(const Location& location);
    /// The same for the instruction at `location`, and with lines even in the C library, whose DWARF is slow
    /// to unpack.
    Frames frames_at(const Location& location);
    /// The function that starts at `location`, with the line of its definition.
    const Frame& function_at(const Location& location);
    /// The function that makes the call which returns to `location`, without a look at the debug information.
    /// One that has no symbol goes by its start, which the unwind tables give.
    const Frame& function_around(const Location& location);
    /// Whether frames_of_call() would look for lines.
    bool has_lines(const Location& location);
    /// The symbol of the function at `location`, as it is stored. Empty if there is none.
    std::string symbol_at(const Location& location);
    /// "name" or "name+0x10" for a place in a global variable; otherwise empty.
    std::string variable_at(const Location& location);

    /// How far `location` is from the start of its function.
    std::optional<uint64_t> offset_in_function(const Location& location);
    /// As in DebugInfo.
    bool is_never_inlined_in_itself(const Location& location);
    /// Whether the function that makes the call has copies of `inlined`, and the call is surely in none.
    bool is_call_outside(const Location& call, const Location& inlined);
    /// Whether `host` has copies of both functions, and surely none of `inner` lies in one of `outer`.
    bool is_inlined_outside(const Location& host, const Location& outer, const Location& inner);

    /// The problems with the binaries of the frames that have been looked up so far.
    std::vector<Problem> problems() const;

    /// Takes what encode_answers() gave, as pairs of a file's name and its bytes. Those answers come before
    /// this machine's binaries, but not before debug information that the options name. Throws an Error.
    void use_answers(const std::vector<std::pair<std::string, std::string>>& files);
    /// From now on it keeps the answers for which it has found symbols.
    void keep_answers() { keeps_answers_ = true; }
    /// Empty if there are none.
    std::string encode_answers();

private:
    using Question = StoredAnswers::Question;
    using Answer = StoredAnswers::Answer;

    /// The stored answer, or else what `look_up()` gives.
    template <typename LookUp>
    Answer ask(Question question, std::initializer_list<Location> locations, const LookUp& look_up);
    Answer adopt(Answer stored, const Location& location);
    /// Empty if unknown.
    std::string name_in_debug_info(const Location& function);
    /// What has been read of one set of files, which several modules may have.
    struct Contents {
        SymbolTable symbols;
        std::unique_ptr<DebugInfo> debug_info;
        /// Why some symbols could not be read; or else empty.
        std::string damage;
    };
    struct Binary {
        FileSearch::Found files;
        Contents* contents = nullptr;
    };
    /// A location in the terms of its files.
    struct Target {
        /// Null if the location has no module, and no given file covers it.
        Binary* binary;
        uint64_t address;
        const Symbol* symbol;
    };
    struct ByPlace {
        bool operator()(const Frame& left, const Frame& right) const;
    };

    /// Null unless the location's module is one function.
    const Frame* whole_function(const Location& location);
    Target aim(const Location& location, uint64_t back = 0);
    Binary read(FileSearch::Found files);
    DebugInfo* debug_info_of(const Target& target);
    Frames frames(const Location& location, uint64_t back, bool wants_lines);
    const Frame& make_frame(const Location& location, const Target& target, const SourcePlace& place,
                            uint64_t address, bool is_inlined);
    void note_problem(const Location& location, const Target& target, const Frame& frame);

    FileSearch search_;
    std::vector<std::string> allocators_;
    bool has_given_files_;
    StoredAnswers stored_;
    bool keeps_answers_ = false;
    /// That of the latest frame. The Frame itself has the first that was asked for in its line.
    uint64_t latest_address_ = 0;
    std::map<const Module*, Binary> binaries_;
    std::map<const ElfFile*, Binary> unmapped_binaries_;
    std::map<std::array<const ElfFile*, 3>, Contents> contents_;
    std::set<Frame, ByPlace> frames_;
    std::map<std::pair<Problem::Kind, std::string>, std::string> problems_;
};

}  // namespace furrow::symbols
