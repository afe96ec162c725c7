#include "runtime/application_contexts.hpp"

#include "runtime/tracer.hpp"
#include "shm/context_types.hpp"

namespace furrow::runtime {
namespace {

static_assert(FURROW_CONTEXT_SIGNED == int(shm::ValueTag::int64) &&
              FURROW_CONTEXT_UNSIGNED == int(shm::ValueTag::uint64) &&
              FURROW_CONTEXT_REAL == int(shm::ValueTag::real64) &&
              FURROW_CONTEXT_STRING == int(shm::ValueTag::string));

/// Written under the runtime's lock. It is free while it has neither reader.
struct Slot {
    /// 0 while events must not use the rest.
    std::atomic<uint64_t> key;
    furrow_context_reader reader;
    furrow_provider_reader provider_reader;
    void* data;
};

constinit Slot slots[64]{};

/// Acquire: pairs with the store that registers it.
Slot* find_slot(uint64_t key) noexcept {
    for (Slot& slot : slots) {
        if (slot.key.load(std::memory_order_acquire) == key) return &slot;
    }
    return nullptr;
}

bool is_well_formed(furrow_context_value value) noexcept {
    const auto type = shm::load<uint32_t>(&value.type);
    if (type == FURROW_CONTEXT_STRING) return value.bits != 0;
    return type == FURROW_CONTEXT_SIGNED || type == FURROW_CONTEXT_UNSIGNED || type == FURROW_CONTEXT_REAL;
}

int register_reader(const char* name, furrow_context_reader reader, furrow_provider_reader provider_reader,
                    void* data) noexcept {
    const LockedTracer lock;
    if (find_slot(shm::checksum(name)) != nullptr) return EEXIST;
    for (Slot& slot : slots) {
        if (slot.reader != nullptr || slot.provider_reader != nullptr) continue;
        slot.reader = reader;
        slot.provider_reader = provider_reader;
        slot.data = data;
        slot.key.store(shm::checksum(name), std::memory_order_release);
        return 0;
    }
    return ENOSPC;
}

}  // namespace

ApplicationName ApplicationName::of(std::string_view name) noexcept {
    const std::string_view provider(name.data(), std::min(name.find(':'), name.size()));
    ApplicationName result{shm::checksum(name), shm::checksum(provider), "$app."};
    constexpr size_t start = shm::application_prefix.size();
    std::copy_n(name.begin(), std::min(name.size(), sizeof result.text - start - 1), result.text + start);
    return result;
}

furrow_context_value read_application_context(ThreadState& thread, const ApplicationName& name) noexcept {
    // A dump may run where the program's code must not: under the lock, and without its descriptors.
    if (name.key == 0 || name.provider_key == 0 || thread.is_dumping || thread.is_in_context_reader)
        return furrow_context_none();
    const Slot* slot = find_slot(name.key);
    if (slot == nullptr && (slot = find_slot(name.provider_key)) == nullptr) return furrow_context_none();
    const os::ErrnoGuard keep_errno;
    thread.is_in_context_reader = true;
    const furrow_context_value value =
        slot->reader != nullptr ? slot->reader(slot->data) : slot->provider_reader(slot->data, name.text);
    thread.is_in_context_reader = false;
    return is_well_formed(value) ? value : furrow_context_none();
}

}  // namespace furrow::runtime

using namespace furrow;
using namespace furrow::runtime;

int furrow_register_context(const char* name, furrow_context_reader reader, void* data) {
    if (name == nullptr || reader == nullptr || !shm::is_application_name(name)) return EINVAL;
    return register_reader(name, reader, nullptr, data);
}

int furrow_adapter_register_contexts(const char* provider, furrow_provider_reader reader, void* data) {
    return shm::is_identifier(provider) ? register_reader(provider, nullptr, reader, data) : EINVAL;
}

void furrow_unregister_context(const char* name) {
    const os::ErrnoGuard keep_errno;
    Slot* slot = nullptr;
    {
        const LockedTracer lock;
        if (name == nullptr || (slot = find_slot(shm::checksum(name))) == nullptr) return;
        // Relaxed: wait_for_readers() has the fence.
        slot->key.store(0, std::memory_order_relaxed);
    }
    if (!wait_for_readers(unload_timeout)) return;
    const LockedTracer lock;
    slot->reader = nullptr;
    slot->provider_reader = nullptr;
}
