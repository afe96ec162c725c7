#include "relay/local.hpp"

#include "os/clock.hpp"
#include "os/process.hpp"
#include "relay/address.hpp"
#include "relay/socket.hpp"

namespace furrow::relay {

void ensure_local_relay(const std::string& program) {
    const Address address;
    try {
        connect_to(address.host, address.control_port, os::monotonic_now() + os::second);
    } catch (const Error&) {
        // With --daemonize it returns once it listens.
        if (os::run_to_end({program, "--daemonize", "--control-port=" + address.control_url(),
                            "--data-port=" + address.data_url(),
                            "--live-port=tcp://" + address.host + ":5344"}) != 0)
            throw Error("cannot start " + program + ", which a live session needs");
    }
}

}  // namespace furrow::relay
