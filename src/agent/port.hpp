#pragma once

#include <optional>

#include "os/directory.hpp"

namespace furrow::agent {

/// A TCP port on loopback, and the files in which agents find its number.
class Port {
public:
    /// 0 lets it choose. Throws if it cannot listen, or other servers have all the files.
    explicit Port(uint16_t number);
    Port(const Port&) = delete;
    Port& operator=(const Port&) = delete;
    ~Port();

    struct Caller {
        os::Descriptor socket;
        uid_t user;
    };
    /// Waits for a connection of our own user or, for root, of any. Nothing after shut_down(), or for
    /// another's.
    std::optional<Caller> accept() const;
    void shut_down() const noexcept;

private:
    void publish();
    bool publish_in(const std::filesystem::path& folder);

    os::Descriptor socket_;
    uint16_t number_ = 0;
    std::vector<std::filesystem::path> files_;
};

}  // namespace furrow::agent
