#pragma once

#include "compat/xml/saved_session.hpp"
#include "triggers/model/trigger.hpp"

// The format of lttng-save(1). What its schema has no element for is in instructions, which LTTng skips:
//
//     <?furrow trace-format=ctf-2?> and <?furrow clock=monotonic?>    in <session>
//     <?furrow context=vuid?>                                         in <contexts>
//     <?furrow <triggers>...</triggers>?>                             in <sessions>; LTTng 2.16 has it as an
//     element
namespace furrow::xml {

inline constexpr const char* instruction_target = "furrow";

struct WrittenSession {
    std::string text;
    /// Warnings about the parts that LTTng will not load.
    std::vector<std::string> warnings;
};

/// Throws if a name, path or filter has bytes that XML cannot hold.
WrittenSession write_session(const SavedSession& saved, const std::vector<triggers::Trigger>& triggers = {});

struct Overrides {
    std::optional<std::string> name = {};
    /// From output_of_url().
    std::optional<std::string> output = {};
};

struct ReadSessions {
    std::vector<SavedSession> sessions;
    /// Warnings about values that were rounded.
    std::vector<std::string> warnings;
    std::vector<triggers::Trigger> triggers = {};
};

/// All sessions of a file, or only those of one name; of the others it needs no more than the name. It checks
/// them as the commands would, and creates nothing. Throws an Error that names the line.
ReadSessions read_sessions(const std::string& file_name, std::string bytes,
                           const std::optional<std::string>& wanted, const Overrides& overrides);

}  // namespace furrow::xml
