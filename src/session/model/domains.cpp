#include "session/model/domains.hpp"

namespace furrow::session {
namespace {

using Level = DomainFacts::Level;

constexpr Level python_levels[] = {{"CRITICAL", 50}, {"ERROR", 40}, {"WARNING", 30},
                                   {"INFO", 20},     {"DEBUG", 10}, {"NOTSET", 0}};
constexpr Level jul_levels[] = {{"OFF", INT32_MAX}, {"SEVERE", 1000}, {"WARNING", 900},
                                {"INFO", 800},      {"CONFIG", 700},  {"FINE", 500},
                                {"FINER", 400},     {"FINEST", 300},  {"ALL", INT32_MIN}};
constexpr Level log4j_levels[] = {{"OFF", INT32_MAX}, {"FATAL", 50000}, {"ERROR", 40000}, {"WARN", 30000},
                                  {"INFO", 20000},    {"DEBUG", 10000}, {"TRACE", 5000},  {"ALL", INT32_MIN}};
constexpr Level log4j2_levels[] = {{"OFF", 0},    {"FATAL", 100}, {"ERROR", 200}, {"WARN", 300},
                                   {"INFO", 400}, {"DEBUG", 500}, {"TRACE", 600}, {"ALL", INT32_MAX}};

constexpr DomainFacts domains[] = {
    {Domain::user, "user", "UST", "-u,--userspace", "User space", 2, 4},
    {Domain::python, "python", "PYTHON", "-p,--python", "Python logging", 5, 7, "lttng_python_channel",
     "lttng_python:event", python_levels},
    {Domain::jul, "jul", "JUL", "-j,--jul", "java.util.logging (JUL)", 3, 5, "lttng_jul_channel",
     "lttng_jul:event", jul_levels},
    {Domain::log4j, "log4j", "LOG4J", "-l,--log4j", "log4j", 4, 6, "lttng_log4j_channel", "lttng_log4j:event",
     log4j_levels},
    {Domain::log4j2, "log4j2", "LOG4J2", "--log4j2", "log4j2", 6, 8, "lttng_log4j2_channel",
     "lttng_log4j2:event", log4j2_levels, "<="},
};

Domain domain_with(const char* DomainFacts::*member, std::string_view value) {
    for (const DomainFacts& facts : logging_domains()) {
        if (value == facts.*member) return facts.domain;
    }
    return Domain::user;
}

}  // namespace

std::span<const DomainFacts> all_domains() { return domains; }
Domain domain_of_channel(std::string_view channel) { return domain_with(&DomainFacts::channel, channel); }
Domain domain_of_event(std::string_view event) { return domain_with(&DomainFacts::event, event); }

}  // namespace furrow::session
