#pragma once

#include <thread>

#include "injection/call_watcher.hpp"
#include "injection/injection.hpp"
#include "patching/plan_cache.hpp"

namespace furrow::injection {

/// Patches what the programs of a session load, while they wait at its socket. It serves one at a time.
class HookServer final : public Injection {
public:
    /// Programs can connect from here on.
    HookServer(const os::Directory& session, const patching::Selection& selection,
               std::optional<uint32_t> channel_for_running_calls);
    ~HookServer() override;

    /// Only until start().
    patching::PlanCache& plans() { return plans_; }
    void start();
    std::vector<std::string> finish() override;

private:
    void run();
    void serve(int link);
    void stop();

    patching::PlanCache plans_;
    os::Descriptor socket_;
    std::optional<CallWatcher> watcher_;
    std::thread thread_;
};

}  // namespace furrow::injection
