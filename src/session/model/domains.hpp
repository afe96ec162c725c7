#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// LTTng's domains of user space. In all but the first, each log record is one and the same event, and the
// domain's rules are filters on that.
namespace furrow::session {

/// The numbers are stored.
enum class Domain { user, python, jul, log4j, log4j2 };

struct DomainFacts {
    struct Level {
        std::string_view name;
        int32_t number;
    };

    Domain domain;
    /// As it is typed, and as LTTng's XML has it. The second also starts the names of the levels.
    const char* name;
    const char* xml_name;
    /// The options that choose it.
    const char* options;
    /// In listings.
    const char* title;
    /// The numbers of lttng_domain_type and lttng_event_rule_type.
    int lttng_number;
    int rule_type;

    // The rest is for the domains of loggers.
    const char* channel = "";
    const char* event = "";
    std::span<const Level> levels = {};
    /// How a level compares with one that is less severe.
    const char* more_severe = ">=";

    bool is_java() const { return domain >= Domain::jul; }
};

/// Indexed by Domain.
std::span<const DomainFacts> all_domains();
inline std::span<const DomainFacts> logging_domains() { return all_domains().subspan(1); }
inline const DomainFacts& facts_of(Domain domain) {
    const auto place = static_cast<size_t>(domain);
    return all_domains()[place < all_domains().size() ? place : 0];
}

/// Each domain of loggers has one channel, which holds its rules and no others.
Domain domain_of_channel(std::string_view channel);
/// Domain::user unless the event is that of a domain's log records.
Domain domain_of_event(std::string_view event);

}  // namespace furrow::session
