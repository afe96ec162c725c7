// The events of tracef and tracelog.

#include <furrow/detail/serialize.h>
#include <lttng/detail/messages.h>

#include <array>
#include <cstdio>

#include "os/errno_guard.hpp"
#include "os/mapping.hpp"
#include "runtime/adapters.hpp"

namespace furrow::runtime {
namespace {

constexpr furrow_field tracelog_fields[] = {
    {"line", FURROW_SHAPE_NUMBER, sizeof(int), FURROW_FIELD_SIGNED, 0, nullptr},
    {"file", FURROW_SHAPE_STRING, 0, 0, 0, nullptr},
    {"func", FURROW_SHAPE_STRING, 0, 0, 0, nullptr},
    {"msg", FURROW_SHAPE_SEQUENCE, 1, FURROW_FIELD_TEXT | FURROW_FIELD_SIGNED, sizeof(unsigned), nullptr},
    {},
};
constexpr const furrow_field* tracef_fields = &tracelog_fields[3];

constexpr const char* tracelog_names[FURROW_TRACELOG_LEVELS] = {
#define FURROW_TRACELOG_NAME(level) "lttng_ust_tracelog:LTTNG_UST_TRACEPOINT_LOGLEVEL_" #level
    FURROW_TRACELOG_NAME(EMERG),          FURROW_TRACELOG_NAME(ALERT),
    FURROW_TRACELOG_NAME(CRIT),           FURROW_TRACELOG_NAME(ERR),
    FURROW_TRACELOG_NAME(WARNING),        FURROW_TRACELOG_NAME(NOTICE),
    FURROW_TRACELOG_NAME(INFO),           FURROW_TRACELOG_NAME(DEBUG_SYSTEM),
    FURROW_TRACELOG_NAME(DEBUG_PROGRAM),  FURROW_TRACELOG_NAME(DEBUG_PROCESS),
    FURROW_TRACELOG_NAME(DEBUG_MODULE),   FURROW_TRACELOG_NAME(DEBUG_UNIT),
    FURROW_TRACELOG_NAME(DEBUG_FUNCTION), FURROW_TRACELOG_NAME(DEBUG_LINE),
    FURROW_TRACELOG_NAME(DEBUG),
#undef FURROW_TRACELOG_NAME
};
constexpr int tracef_level = 14;  // TRACE_DEBUG

void register_own(furrow_event& event, const char* name, const furrow_field* fields, int level) noexcept {
    const furrow_description description{
        sizeof description, name, fields, &level, nullptr, nullptr, nullptr, nullptr, 0};
    furrow_register_event(tracelog_fields, &event, &description);
}

/// Formats the message into the last of `values`, and writes the event.
template <size_t count>
void write_message(const furrow_event* event, std::array<furrow_value, count> values, const void* caller,
                   const char* format, va_list arguments) noexcept {
    char short_text[512];
    const char* text = short_text;
    os::Mapping long_text;
    const auto print = [&](char* buffer, size_t size) {
        // For the caller, and for %m in a second try.
        const os::ErrnoGuard keep_errno;
        va_list copy;
        va_copy(copy, arguments);
        const int length = std::vsnprintf(buffer, size, format, copy);
        va_end(copy);
        return length;
    };
    int length = print(short_text, sizeof short_text);
    if (length >= static_cast<int>(sizeof short_text)) {
        const int saved_errno = errno;
        long_text = os::Mapping::anonymous(static_cast<size_t>(length) + 1);
        errno = saved_errno;
        if (long_text) {
            text = reinterpret_cast<const char*>(long_text.data());
            print(reinterpret_cast<char*>(long_text.data()), long_text.size());
        } else {
            length = sizeof short_text - 1;
        }
    }
    // A message that cannot be formatted is recorded as its format.
    values.back() = length < 0 ? furrow_elements(format, __builtin_strlen(format))
                               : furrow_elements(text, static_cast<size_t>(length));
    furrow_write_values(event, values.data(), caller);
}

std::array<furrow_value, 4> place(const char* file, int line, const char* function) noexcept {
    return {furrow_integer(static_cast<uint64_t>(line)), furrow_string(file), furrow_string(function)};
}

}  // namespace
}  // namespace furrow::runtime

using namespace furrow::runtime;

furrow_event furrow_tracef_event;
furrow_event furrow_tracelog_events[FURROW_TRACELOG_LEVELS];

void furrow_register_tracef() {
    register_own(furrow_tracef_event, "lttng_ust_tracef:event", tracef_fields, tracef_level);
}

void furrow_register_tracelog() {
    for (int level = 0; level < FURROW_TRACELOG_LEVELS; ++level) {
        register_own(furrow_tracelog_events[level], tracelog_names[level], tracelog_fields, level);
    }
}

void furrow_vtracef(const char* format, va_list arguments) {
    write_message<1>(&furrow_tracef_event, {}, __builtin_return_address(0), format, arguments);
}

void furrow_tracef(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_message<1>(&furrow_tracef_event, {}, __builtin_return_address(0), format, arguments);
    va_end(arguments);
}

void furrow_vtracelog(const furrow_event* event, const char* file, int line, const char* function,
                      const char* format, va_list arguments) {
    write_message(event, place(file, line, function), __builtin_return_address(0), format, arguments);
}

void furrow_tracelog(const furrow_event* event, const char* file, int line, const char* function,
                     const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_message(event, place(file, line, function), __builtin_return_address(0), format, arguments);
    va_end(arguments);
}

void furrow_adapter_message(const furrow_event* event, const char* file, int line, const char* function,
                            const void* caller, const char* format, va_list arguments) {
    if (file == nullptr) return write_message<1>(event, {}, caller, format, arguments);
    write_message(event, place(file, line, function), caller, format, arguments);
}

const furrow_field* furrow_adapter_message_fields(bool with_place) {
    return with_place ? tracelog_fields : tracef_fields;
}
