#pragma once

#include <optional>

#include "relay/address.hpp"

namespace furrow::xml {

/// From what a collector tells of an archive, relay://HOST:CONTROL:DATA/PATH. Nothing for a local folder.
inline std::optional<relay::Address> relay_of_archive(const std::string& location) {
    constexpr std::string_view scheme = "relay://";
    if (!location.starts_with(scheme)) return std::nullopt;
    // From the right, since an IPv6 address has colons too.
    const size_t slash = location.find('/', scheme.size());
    const size_t data = location.rfind(':', slash);
    const size_t control = location.rfind(':', data - 1);
    const auto port = [&](size_t colon) {
        return static_cast<uint16_t>(std::stoul(location.substr(colon + 1)));
    };
    return relay::Address{location.substr(scheme.size(), control - scheme.size()), port(control), port(data),
                          location.substr(slash + 1)};
}

}  // namespace furrow::xml
