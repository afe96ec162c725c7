#pragma once

#include <span>

#include "session/model/definition.hpp"

// The numbers that users set for a channel. The command line, the session's files, LTTng's XML and the
// listings all take them from this one table.
namespace furrow::session {

struct ChannelAttribute {
    enum class Unit {
        bytes,
        count,
        /// A timer's period; 0 for none.
        microseconds,
        /// Nanoseconds or shm::wait_forever. Users see microseconds, or -1.
        timeout,
        /// The place of a word among `words`.
        choice,
        /// As in Channel::reclaim_age.
        reclaim_policy
    };

    /// The member's initializer in Channel is the attribute's default.
    uint64_t Channel::*member;
    Unit unit;
    /// For `enable-channel`, such as "-C,--tracefile-size".
    const char* option;
    const char* help;
    /// The keys in the session's config, which is a released format, and in the output of --json.
    const char* stored_key;
    const char* json_key;
    /// The element of LTTng's schemas.
    const char* xml_name;
    /// Its place among the elements that LTTng 2.13 writes; -1 if only later versions have it.
    int xml_place = -1;
    /// The largest value that the schemas allow.
    uint64_t xml_limit = UINT64_MAX;
    /// The label in `list` and `status`.
    const char* label;
    /// If set, formats the value in those listings. An empty result omits the line.
    std::string (*special_text)(const Channel&) = nullptr;
    std::array<const char*, 2> words = {};

    /// Parses a value that a user has typed. Throws a UsageError that names the option.
    uint64_t parse(std::string_view text, std::string_view option_name) const;
    /// The inverse of parse().
    std::string typed_text(const Channel& channel) const;
    std::string listed_text(const Channel& channel) const;
};

/// In the order of listings.
std::span<const ChannelAttribute> channel_attributes();

/// These convert a stored timeout to and from the microseconds, or -1, of LTTng's interfaces.
int64_t timeout_in_microseconds(uint64_t timeout);
uint64_t timeout_from_microseconds(int64_t microseconds);

}  // namespace furrow::session
