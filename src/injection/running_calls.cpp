#include "injection/running_calls.hpp"

namespace furrow::injection {
namespace {

namespace hooks = shm::hooks;

struct MarkedFunction {
    uint64_t start;
    uint64_t marks;
};

/// By their ends.
std::map<uint64_t, MarkedFunction> marked_functions(const Preparation& preparation) {
    std::map<uint64_t, MarkedFunction> functions;
    for (const PreparedArea& area : preparation.areas) {
        for (const patching::RegionPatch& patch : area.plan->patches) {
            for (const patching::Hook& hook : patch.hooks) {
                const uint64_t start = area.placement.bias + hook.function;
                if (const uint64_t marks = hook.marks & (hooks::under | hooks::excepted); marks != 0)
                    functions[start + hook.function_size] = {start, marks};
            }
        }
    }
    return functions;
}

}  // namespace

void note_running_calls(const remote::Process& process, const Preparation& preparation,
                        remote::StoppedThreads& threads) {
    const std::map<uint64_t, MarkedFunction> functions = marked_functions(preparation);
    if (functions.empty()) return;
    const hooks::Guest guest = read_guest(process, preparation.guest);
    for (const remote::Tracee& thread : threads.threads()) {
        const user_regs_struct registers = thread.registers_in_program();
        const std::vector<uint64_t> addresses = threads.stacks().addresses(registers);
        const std::vector<uint64_t> places = threads.stacks().places_of_return(registers.rsp, addresses);
        hooks::RunningCalls running{guest.epoch, {}};
        size_t count = 0;
        uint64_t seen = 0;
        for (size_t index = places.size(); index-- != 0;) {
            const auto found = functions.upper_bound(addresses[index]);
            if (found == functions.end() || addresses[index] < found->second.start || places[index] == 0 ||
                (found->second.marks & ~seen) == 0)
                continue;
            seen |= found->second.marks;
            running.calls[count++] = {places[index], addresses[index + 1] + 1, found->second.marks};
        }
        if (count != 0) process.write(registers.fs_base + guest.running_calls, os::bytes_of(running));
    }
}

}  // namespace furrow::injection
