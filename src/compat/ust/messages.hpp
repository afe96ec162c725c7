#pragma once

#include "compat/ust/provider.hpp"

// tracef and tracelog, for either interface. Each event has a tracepoint whose state programs test, and a
// function or two that they call.

/// apply(NAME, number) for each log level.
// clang-format off
#define FURROW_FOR_EACH_LEVEL(apply) \
    apply(EMERG, 0) apply(ALERT, 1) apply(CRIT, 2) apply(ERR, 3) apply(WARNING, 4) apply(NOTICE, 5) \
    apply(INFO, 6) apply(DEBUG_SYSTEM, 7) apply(DEBUG_PROGRAM, 8) apply(DEBUG_PROCESS, 9) \
    apply(DEBUG_MODULE, 10) apply(DEBUG_UNIT, 11) apply(DEBUG_FUNCTION, 12) apply(DEBUG_LINE, 13) apply(DEBUG, 14)
// clang-format on

/// The body of a variadic function whose last named parameter is `format`.
#define FURROW_WRITE_MESSAGE(event, file, line, function)                                                \
    va_list arguments;                                                                                   \
    va_start(arguments, format);                                                                         \
    furrow_adapter_message(event, file, line, function, __builtin_return_address(0), format, arguments); \
    va_end(arguments)

namespace furrow::compat {

class Messages {
public:
    static constexpr int tracef = 15;

    /// `number` is a log level, or `tracef`.
    void add(int soname, int number, const char* name, int& state, const void*& probes) noexcept {
        const int level = number == tracef ? 14 : number;
        const uint64_t key = furrow_adapter_key(soname, name, "");
        events_[number] = {
            .event = {}, .key = key, .name_key = key, .plain_probes = nullptr, .filtered_probes = nullptr};
        const furrow_description description{sizeof description,
                                             name,
                                             furrow_adapter_message_fields(number != tracef),
                                             &level,
                                             nullptr,
                                             nullptr,
                                             nullptr,
                                             nullptr,
                                             0};
        furrow_adapter_add_event(this, &events_[number], &description);
        add_site(this, soname, name, name, "", state, probes);
    }

    const furrow_event* operator[](int number) const noexcept { return &events_[number].event; }

private:
    furrow_adapted_event events_[tracef + 1] = {};
};

}  // namespace furrow::compat
