#include "session/model/channel_attributes.hpp"

#include <fmt/core.h>

#include "os/clock.hpp"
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
};

}  // namespace

std::span<const ChannelAttribute> channel_attributes() { return attributes; }

uint64_t ChannelAttribute::parse(std::string_view text, std::string_view option_name) const {
    if (unit == Unit::bytes) return text::parse_size(text, option_name);
    if (unit == Unit::count) return text::parse_count(text, option_name);
    if (unit == Unit::microseconds) return text::parse_microseconds(text, option_name);
    return text == "inf" ? shm::wait_forever : text::parse_microseconds(text, option_name) * os::microsecond;
}

std::string ChannelAttribute::listed_text(const Channel& channel) const {
    if (special_text != nullptr) return special_text(channel);
    const uint64_t value = channel.*member;
    if (unit == Unit::bytes) return value == 0 ? "unlimited" : fmt::format("{} bytes", value);
    if (unit == Unit::microseconds) return value == 0 ? "inactive" : fmt::format("{} us", value);
    return std::to_string(value);
}

int64_t timeout_in_microseconds(uint64_t timeout) {
    return timeout == shm::wait_forever ? -1 : static_cast<int64_t>(timeout / os::microsecond);
}

uint64_t timeout_from_microseconds(int64_t microseconds) {
    return microseconds < 0 ? shm::wait_forever : microseconds * os::microsecond;
}

}  // namespace furrow::session
