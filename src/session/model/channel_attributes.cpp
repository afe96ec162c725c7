#include "session/model/channel_attributes.hpp"

#include <fmt/core.h>

#include "os/clock.hpp"
#include "os/error.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace furrow::session {
namespace {

using Unit = ChannelAttribute::Unit;

std::string timeout_text(const Channel& channel) {
    if (channel.overwrite) return "";
    const int64_t microseconds = timeout_in_microseconds(channel.blocking_timeout);
    return microseconds < 0 ? "infinite" : fmt::format("{} us", microseconds);
}

std::string file_count_text(const Channel& channel) {
    if (channel.file_size != 0 && channel.file_count == 0) return "unlimited";
    return fmt::format("{} per stream", std::max<uint64_t>(channel.file_count, 1));
}

constexpr std::string_view older_than = "older-than:";

uint64_t parse_reclaim_policy(std::string_view text, std::string_view option) {
    if (text == "off") return 0;
    if (text == "consumed") return reclaim_when_consumed;
    if (!text.starts_with(older_than))
        throw UsageError(
            fmt::format("{}: {} is not off, consumed or older-than:TIME", option, text::in_quotes(text)));
    const uint64_t age = text::parse_microseconds(text.substr(older_than.size()), option);
    if (age == 0) throw UsageError(fmt::format("{}: the age cannot be 0; 'consumed' is the soonest", option));
    return age;
}

constexpr ChannelAttribute attributes[] = {
    {.member = &Channel::subbuffer_size,
     .unit = Unit::bytes,
     .option = "--subbuf-size",
     .help = "Default: 4M",
     .stored_key = "subbuffer_size",
     .json_key = "subbuffer_size",
     .xml_name = "subbuffer_size",
     .xml_place = 1,
     .label = "Sub-buffer size"},
    {.member = &Channel::subbuffer_count,
     .unit = Unit::count,
     .option = "--num-subbuf",
     .help = "For each CPU; default: 4",
     .stored_key = "subbuffer_count",
     .json_key = "subbuffer_count",
     .xml_name = "subbuffer_count",
     .xml_place = 2,
     .label = "Sub-buffer count"},
    {.member = &Channel::switch_timer,
     .unit = Unit::microseconds,
     .option = "--switch-timer",
     .help = "Write events out at least this often",
     .stored_key = "switch_timer",
     .json_key = "switch_timer_us",
     .xml_name = "switch_timer_interval",
     .xml_place = 3,
     .xml_limit = UINT32_MAX,
     .label = "Switch timer"},
    {.member = &Channel::read_timer,
     .unit = Unit::microseconds,
     .option = "--read-timer",
     .help = "Like --switch-timer, and programs make no call to wake the collector",
     .stored_key = "read_timer",
     .json_key = "read_timer_us",
     .xml_name = "read_timer_interval",
     .xml_place = 4,
     .xml_limit = UINT32_MAX,
     .label = "Read timer"},
    {.member = &Channel::monitor_timer,
     .unit = Unit::microseconds,
     .option = "--monitor-timer",
     .help = "Check the rotation schedule at least this often",
     .stored_key = "monitor_timer",
     .json_key = "monitor_timer_us",
     .xml_name = "monitor_timer_interval",
     .xml_place = 5,
     .label = "Monitor timer"},
    {.member = &Channel::blocking_timeout,
     .unit = Unit::timeout,
     .option = "--blocking-timeout",
     .help = "Make programs wait this long for room, or inf",
     .stored_key = "patience",
     .json_key = "blocking_timeout_us",
     .xml_name = "blocking_timeout",
     .xml_place = 6,
     .xml_limit = 2'147'483'648'000,
     .label = "Blocking timeout",
     .special_text = timeout_text},
    {.member = &Channel::file_count,
     .unit = Unit::count,
     .option = "-W,--tracefile-count",
     .help = "Keep only this many of a stream's files",
     .stored_key = "file_count",
     .json_key = "tracefile_count",
     .xml_name = "tracefile_count",
     .xml_place = 9,
     .label = "Trace file count",
     .special_text = file_count_text},
    {.member = &Channel::file_size,
     .unit = Unit::bytes,
     .option = "-C,--tracefile-size",
     .help = "Split each stream into files of this size",
     .stored_key = "file_size",
     .json_key = "tracefile_size",
     .xml_name = "tracefile_size",
     .xml_place = 8,
     .label = "Trace file size"},
    {.member = &Channel::watchdog_timer,
     .unit = Unit::microseconds,
     .option = "--watchdog-timer",
     .help = "Look for buffers that a killed program holds at least this often",
     .stored_key = "watchdog_timer",
     .json_key = "watchdog_timer_us",
     .xml_name = "watchdog_timer_interval",
     .label = "Watchdog timer"},
    {.member = &Channel::is_per_channel,
     .unit = Unit::choice,
     .option = "--buffer-allocation",
     .help = "per-cpu (default), or per-channel: less memory, and slower events",
     .stored_key = "is_per_channel",
     .json_key = "buffer_allocation",
     .xml_name = "allocation_policy",
     .label = "Allocation",
     .words = {"per-cpu", "per-channel"}},
    {.member = &Channel::is_preallocated,
     .unit = Unit::choice,
     .option = "--buffer-preallocation",
     .help = "on-demand (default), or preallocate: take all the memory at the start",
     .stored_key = "is_preallocated",
     .json_key = "buffer_preallocation",
     .xml_name = "preallocation_policy",
     .label = "Preallocation",
     .words = {"on-demand", "preallocate"}},
    {.member = &Channel::reclaim_age,
     .unit = Unit::reclaim_policy,
     .option = "--auto-reclaim-memory",
     .help = "off (default), consumed or older-than:TIME: when memory goes back to the system",
     .stored_key = "reclaim_age",
     .json_key = "auto_reclaim_memory",
     .xml_name = "reclaim_policy",
     .label = "Memory reclaim"},
};

}  // namespace

std::span<const ChannelAttribute> channel_attributes() { return attributes; }

uint64_t ChannelAttribute::parse(std::string_view text, std::string_view option_name) const {
    if (unit == Unit::bytes) return text::parse_size(text, option_name);
    if (unit == Unit::count) return text::parse_count(text, option_name);
    if (unit == Unit::microseconds) return text::parse_microseconds(text, option_name);
    if (unit == Unit::reclaim_policy) return parse_reclaim_policy(text, option_name);
    if (unit == Unit::choice) {
        if (text == words[0] || text == words[1]) return text == words[1] ? 1 : 0;
        throw UsageError(
            fmt::format("{}: {} is not {} or {}", option_name, text::in_quotes(text), words[0], words[1]));
    }
    return text == "inf" ? shm::wait_forever : text::parse_microseconds(text, option_name) * os::microsecond;
}

std::string ChannelAttribute::typed_text(const Channel& channel) const {
    const uint64_t value = channel.*member;
    if (unit == Unit::choice) return words.at(value != 0 ? 1 : 0);
    if (unit == Unit::timeout)
        return value == shm::wait_forever ? "inf" : std::to_string(timeout_in_microseconds(value));
    if (unit != Unit::reclaim_policy) return std::to_string(value);
    if (value == 0) return "off";
    return value == reclaim_when_consumed ? "consumed" : fmt::format("{}{}", older_than, value);
}

std::string ChannelAttribute::listed_text(const Channel& channel) const {
    if (special_text != nullptr) return special_text(channel);
    const uint64_t value = channel.*member;
    if (unit == Unit::bytes) return value == 0 ? "unlimited" : fmt::format("{} bytes", value);
    if (unit == Unit::microseconds) return value == 0 ? "inactive" : fmt::format("{} us", value);
    return typed_text(channel);
}

int64_t timeout_in_microseconds(uint64_t timeout) {
    return timeout == shm::wait_forever ? -1 : static_cast<int64_t>(timeout / os::microsecond);
}

uint64_t timeout_from_microseconds(int64_t microseconds) {
    return microseconds < 0 ? shm::wait_forever : microseconds * os::microsecond;
}

}  // namespace furrow::session
