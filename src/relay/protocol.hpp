#pragma once

#include <concepts>

#include "os/big_endian.hpp"

// The words of the protocol that lttng-relayd speaks since its version 2.11. A session has two connections.
// On that for control, the relay answers the commands in their order. That for data carries packets only.
//
//     command:  | 0, 64 bits | size, 64 | Command, 32 | 0, 32 | arguments |
//     packet:   | 0, 64 bits | stream's handle, 64 | its earlier packets, 64 | size, 32 | 0, 32 | bytes |
//
// Numbers are big-endian, and nothing is padded. The relay drops a session at the first command that fails.
namespace furrow::relay {

enum class Command : uint32_t {
    add_stream = 1,
    create_session = 2,
    version = 5,
    send_metadata = 6,
    close_stream = 7,
    data_pending = 8,
    quiescent_control = 9,
    send_index = 13,
    streams_sent = 16,
    reset_metadata = 17,
    rotate_streams = 18,
    create_trace_chunk = 19,
    close_trace_chunk = 20,
    get_configuration = 22,
};

inline constexpr uint32_t success = 10;
inline constexpr size_t command_header_size = 24;
inline constexpr size_t handle_offset_in_packet = 8;

/// What the relay does with a chunk that is closed.
enum class Fate : uint32_t { archive, leave, erase };

inline std::string encoded(std::string_view bytes) { return std::string(bytes); }

template <std::unsigned_integral Number>
std::string encoded(Number number) {
    return os::to_big_endian(number, sizeof number);
}

/// Each number takes the size of its type.
template <typename... Parts>
std::string join(const Parts&... parts) {
    return (std::string() + ... + encoded(parts));
}

}  // namespace furrow::relay
