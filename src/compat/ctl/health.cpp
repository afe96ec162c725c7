// <lttng/health.h>.

#include <sys/socket.h>
#include <sys/un.h>

#include "compat/ctl/client.hpp"
#include "os/descriptor.hpp"

using namespace furrow;
using namespace furrow::ctl;

struct lttng_health_thread : CollectorHealth {};

struct lttng_health {
    enum class Subject { collectors, relay, nothing };

    Subject subject;
    std::string socket_path = {};
    std::vector<lttng_health_thread> threads = {};
    bool is_known = false;
};

namespace {

/// A relay answers a 32-bit 0 with 64 bits, of which each that is set stands for a thread that is stuck.
std::vector<lttng_health_thread> ask_relay(const std::string& path) {
    constexpr const char* names[] = {"Relay dispatcher",      "Relay worker",      "Relay listener",
                                     "Relay live dispatcher", "Relay live worker", "Relay live listener"};
    constexpr timeval timeout{10, 0};
    const NoCancellation no_cancellation;
    sockaddr_un address{AF_UNIX, {}};
    require(path.size() < sizeof address.sun_path);
    copy_text(address.sun_path, path);
    const os::Descriptor relay(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
        setsockopt(relay.get(), SOL_SOCKET, option, &timeout, sizeof timeout);
    const uint32_t question = 0;
    uint64_t stuck = 0;
    require(connect(relay.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
                send(relay.get(), &question, sizeof question, MSG_NOSIGNAL) == sizeof question &&
                recv(relay.get(), &stuck, sizeof stuck, MSG_WAITALL) == sizeof stuck,
            LTTNG_ERR_RELAYD_CONNECT_FAIL);
    std::vector<lttng_health_thread> threads;
    for (const char* name : names) threads.push_back({{name, (stuck >> threads.size() & 1U) == 0}});
    return threads;
}

}  // namespace

lttng_health* lttng_health_create_sessiond() {
    return new (std::nothrow) lttng_health{lttng_health::Subject::collectors};
}

lttng_health* lttng_health_create_consumerd(lttng_health_consumerd consumer) {
    return new (std::nothrow)
        lttng_health{consumer == LTTNG_HEALTH_CONSUMERD_UST_64 ? lttng_health::Subject::collectors
                                                               : lttng_health::Subject::nothing};
}

lttng_health* lttng_health_create_relayd(const char* path) {
    return created([&] { return new lttng_health{lttng_health::Subject::relay, needed_text(path)}; });
}

void lttng_health_destroy(lttng_health* health) { delete health; }

int lttng_health_query(lttng_health* health) {
    return number_of([&] {
        needed(health).is_known = false;
        health->threads.clear();
        require(health->subject != lttng_health::Subject::nothing, LTTNG_ERR_NOT_SUPPORTED);
        if (health->subject == lttng_health::Subject::relay) {
            health->threads = ask_relay(health->socket_path);
        } else {
            for (CollectorHealth& each : call(operation::check_collectors))
                health->threads.push_back({std::move(each)});
        }
        health->is_known = true;
    });
}

int lttng_health_state(const lttng_health* health) {
    return health != nullptr && health->is_known &&
                   std::ranges::all_of(health->threads, &lttng_health_thread::answers)
               ? 0
               : -1;
}

int lttng_health_get_nr_threads(const lttng_health* health) {
    return health != nullptr ? static_cast<int>(health->threads.size()) : -1;
}

const lttng_health_thread* lttng_health_get_thread(const lttng_health* health, unsigned int index) {
    return health != nullptr && index < health->threads.size() ? &health->threads[index] : nullptr;
}

int lttng_health_thread_state(const lttng_health_thread* thread) {
    return thread != nullptr && thread->answers ? 0 : -1;
}

const char* lttng_health_thread_name(const lttng_health_thread* thread) {
    return thread != nullptr ? thread->name.c_str() : nullptr;
}
