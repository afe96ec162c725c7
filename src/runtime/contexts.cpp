#include "runtime/contexts.hpp"

#include "runtime/counters.hpp"
#include "runtime/facts.hpp"
#include "shm/context_types.hpp"

namespace furrow::runtime {

using shm::ContextKind;

uint64_t context_number(const Origin& origin, ContextKind kind) noexcept {
    if (kind == ContextKind::ip) return reinterpret_cast<uintptr_t>(origin.caller);
    return kind == ContextKind::cpu_id ? shm::cpu_number(origin.thread.writing.area)
                                       : number_of(origin.thread, kind);
}

bool Contexts::assign(const shm::Blob& config, const shm::Items<shm::ContextConfig>& contexts) noexcept {
    for (const shm::ContextConfig context : contexts) {
        const shm::ContextType* type = shm::find_context(context.kind);
        if (type == nullptr) return false;
        if (context.kind == ContextKind::application) {
            std::string_view name = config[context.name];
            name.remove_prefix(std::min(name.size(), shm::application_prefix.size()));
            if (application_names_.size() == shm::max_application_contexts ||
                !application_names_.push(ApplicationName::of(name)))
                return false;
        }
        if (!contexts_.push({context.kind, type->size, static_cast<uint16_t>(context.counter_type),
                             context.counter_config}))
            return false;
        fixed_size_ += type->size;
        are_constant_ = are_constant_ && shm::is_constant_in_thread(context.kind);
        has_counters_ = has_counters_ || context.kind == ContextKind::counter;
    }
    key_ =
        shm::checksum({reinterpret_cast<const char*>(contexts_.data()), contexts_.size() * sizeof(Context)}) |
        1U;
    return true;
}

size_t Contexts::read_all(ThreadState& thread, Readings& readings) const noexcept {
    size_t size = 0;
    auto* reading = readings.each;
    for (const ApplicationName& name : application_names_) {
        const furrow_context_value value = read_application_context(thread, name);
        const bool is_string = value.type == FURROW_CONTEXT_STRING;
        const size_t length = is_string
                                  ? strnlen(reinterpret_cast<const char*>(value.bits), shm::largest_lane)
                                  : shm::tagged_sizes[value.type];
        *reading++ = {value, static_cast<uint32_t>(length)};
        size += sizeof(shm::ValueTag) + (is_string ? sizeof(uint32_t) : 0) + length;
    }
    return size;
}

void Contexts::put(shm::Output& output, const Origin& origin, const Readings* readings) const noexcept {
    size_t next_reading = 0;
    for (const Context& context : contexts_) {
        switch (context.kind) {
            case ContextKind::vpid: output.put(origin.thread.ids.process); break;
            case ContextKind::vtid: output.put(origin.thread.ids.thread); break;
            case ContextKind::procname: output.put(name_of(origin.thread), sizeof(ThreadFacts::name)); break;
            case ContextKind::counter:
                output.put(read_thread_counter(origin.thread, context.counter_type, context.counter_config));
                break;
            case ContextKind::application: {
                const auto& [value, length] = readings->each[next_reading++];
                output.put(static_cast<shm::ValueTag>(value.type));
                if (value.type == FURROW_CONTEXT_STRING) {
                    output.put(length);
                    output.put(reinterpret_cast<const char*>(value.bits), length);
                } else if (length != 0) {
                    output.put(value.bits);
                }
                break;
            }
            default: output.put_low_bytes(context_number(origin, context.kind), context.size);
        }
    }
}

// Sequentially consistent, like forget_facts(): either that clears the key after we have stored it, or we see
// its new edition. The order also keeps a signal handler from finding a key with bytes that are not its own.
void Contexts::keep_ready(ThreadState& thread) const noexcept {
    uint64_t& key = thread.contexts.key;
    if (__atomic_load_n(&key, __ATOMIC_RELAXED) == key_) return;
    __atomic_store_n(&key, 0, __ATOMIC_SEQ_CST);
    const uint32_t edition = facts_edition.load();
    shm::Output output(reinterpret_cast<std::byte*>(thread.contexts.bytes), sizeof thread.contexts.bytes);
    put(output, {thread, nullptr}, nullptr);
    __atomic_store_n(&key, key_, __ATOMIC_SEQ_CST);
    if (facts_edition.load() != edition) __atomic_store_n(&key, 0, __ATOMIC_SEQ_CST);
}

}  // namespace furrow::runtime
