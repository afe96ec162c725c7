#pragma once

#include <array>

namespace furrow::preload {

using DescriptorName = std::array<char, 256>;

/// A file's path, a socket's far end or where it listens, or what the kernel calls it, such as "pipe:[7]". A
/// long name is cut. Returns false if the descriptor is closed. Async-signal-safe.
bool read_name(int descriptor, DescriptorName& name) noexcept;

bool is_network_socket(int descriptor) noexcept;

}  // namespace furrow::preload
