#include "runtime/modules.hpp"

#include <optional>

#include "runtime/permanent.hpp"

namespace furrow::runtime {

uint64_t signature_checksum(const char* name, const char* signature) noexcept {
    uint64_t sum = shm::checksum(name);
    for (const char* rest = signature; *rest != '\0'; ++rest) {
        char letter = *rest;
        if (std::strncmp(rest, "_Bool", 5) == 0) {
            ++rest;
            letter = 'b';
        }
        if (letter != ' ')
            sum = std::rotl(sum ^ static_cast<unsigned char>(letter), 23) * 0x9E3779B97F4A7C15U;
    }
    return sum;
}

namespace {

/// A lasting copy of a list that call sites may be reading at any time; null without memory. Equal lists
/// share one, so a library that is loaded again and again seldom costs more.
void* lasting_copy(const Vector<uintptr_t>& words) noexcept {
    static constinit Permanent<HashTable<void*>> copies;
    const std::string_view bytes(reinterpret_cast<const char*>(words.data()),
                                 words.size() * sizeof(uintptr_t));
    if (void* const* known = copies->find(shm::checksum(bytes))) return *known;
    void* copy = allocate(bytes.size());
    if (copy != nullptr) copies->insert(shm::checksum(bytes), std::memcpy(copy, bytes.data(), bytes.size()));
    return copy;
}

int state_of(const furrow_event* event) noexcept {
    if (event != nullptr && event->state == FURROW_STATE_SEVERAL) {
        int state = FURROW_STATE_OFF;
        for (auto* each = reinterpret_cast<const furrow_event* const*>(event + 1); *each != nullptr; ++each)
            state = std::max(state, state_of(*each));
        return state;
    }
    const EventType* type = event == nullptr ? nullptr : type_of(*event);
    return type == nullptr ? FURROW_STATE_OFF : type->state.load(std::memory_order_relaxed);
}

/// Release: a probe that sees the state gets the event's type, and the prefilter that the state may speak of.
void set_state(int& state, int value) noexcept {
    if (__atomic_load_n(&state, __ATOMIC_RELAXED) != value) __atomic_store_n(&state, value, __ATOMIC_RELEASE);
}

/// Release: the call site gets the event's type with the pointer.
void set_event(furrow_tracepoint& tracepoint, furrow_event* event) noexcept {
    __atomic_store_n(&tracepoint.event, event, __ATOMIC_RELEASE);
    set_state(tracepoint.state, state_of(event));
}

/// The list that the site is to call: that of its one enabled provider, or one made of those of several.
/// Nothing if none is enabled. The list is null for an event such as tracef, which its site writes by itself.
std::optional<const void*> probes_for(const furrow_adapted_site& site) noexcept {
    const auto* group = static_cast<const ProviderIndex::Group*>(site.group);
    if (group == nullptr) return std::nullopt;
    // A probe is a function and its data. An empty one ends the list.
    constexpr size_t probe_words = 2;
    const uintptr_t* first = nullptr;
    Vector<uintptr_t> all;
    for (const ProviderIndex::Entry& entry : group->providers) {
        const furrow_adapted_event& provider = *entry.module->adapted_events[entry.number];
        const int state = state_of(&provider.event);
        if (entry.key != site.key || state == FURROW_STATE_OFF) continue;
        const auto* own = static_cast<const uintptr_t*>(
            state == FURROW_STATE_PLAIN ? provider.plain_probes : provider.filtered_probes);
        if (own == nullptr) return nullptr;
        if (first == nullptr) {
            first = own;
        } else if ((all.empty() && !all.append({first, probe_words})) || !all.append({own, probe_words})) {
            return first;
        }
    }
    if (first == nullptr) return std::nullopt;
    const void* several = !all.empty() && all.resize(all.size() + probe_words) ? lasting_copy(all) : nullptr;
    return several != nullptr ? several : first;
}

/// Release: the call site gets what the probes point to. They come before the state that leads to them.
void update_site(const furrow_adapted_site& site) noexcept {
    const std::optional<const void*> enabled = probes_for(site);
    const void* probes = enabled.value_or(nullptr);
    if (*site.probes != probes) __atomic_store_n(site.probes, probes, __ATOMIC_RELEASE);
    set_state(*site.state, enabled ? 1 : 0);
}

/// What furrow_tracepoint::event is to be.
furrow_event* event_for(const ProviderIndex::Group& group, uint64_t key) noexcept {
    furrow_event* first = nullptr;
    Vector<uintptr_t> words;
    for (const ProviderIndex::Entry& entry : group.providers) {
        furrow_event* event = entry.module->events[entry.number];
        const auto address = reinterpret_cast<uintptr_t>(event);
        // Libraries that export the same provider all register the one that the loader has chosen.
        if (entry.key != key || std::ranges::count(words, address) != 0) continue;
        if (first == nullptr) {
            first = event;
            const uintptr_t copy[] = {FURROW_STATE_SEVERAL, reinterpret_cast<uintptr_t>(event->runtime),
                                      reinterpret_cast<uintptr_t>(event->description)};
            static_assert(sizeof copy == sizeof(furrow_event));
            if (!words.append(copy)) return first;
        }
        if (!words.push(address)) return first;
    }
    const bool are_several = words.size() * sizeof(uintptr_t) > sizeof(furrow_event) + sizeof(uintptr_t);
    void* several = are_several && words.push(0) ? lasting_copy(words) : nullptr;
    return several != nullptr ? static_cast<furrow_event*>(several) : first;
}

auto joining_loose(Modules::Mismatch mismatch, void* data) noexcept {
    return [=](const ProviderIndex::Group& group, const ProviderIndex::Entry& site) {
        furrow_tracepoint& tracepoint = *site.module->loose[site.number];
        set_event(tracepoint, event_for(group, site.key));
        if (!group.has_provider(site.key) && !group.providers.empty()) mismatch(data, tracepoint.name);
    };
}

auto joining_adapted(Modules::Mismatch mismatch, void* data) noexcept {
    return [=](const ProviderIndex::Group& group, const ProviderIndex::Entry& entry) {
        furrow_adapted_site& site = entry.module->adapted_sites[entry.number];
        site.group = &group;
        update_site(site);
        if (!group.has_provider(entry.key) && !group.providers.empty()) mismatch(data, site.name);
    };
}

}  // namespace

Module* Modules::find_or_add(const void* key) noexcept {
    // From the end, where the module that is being loaded is.
    for (size_t index = modules_.size(); index-- > 0;) {
        if (modules_[index]->key == key) return modules_[index];
    }
    auto* module = create<Module>(key);
    if (module != nullptr && modules_.push(module)) return module;
    destroy(module);
    return nullptr;
}

bool Modules::remove(const void* key, Mismatch mismatch, void* data) noexcept {
    Module** found =
        std::find_if(modules_.begin(), modules_.end(), [key](Module* each) { return each->key == key; });
    if (found == modules_.end()) return false;
    Module* module = *found;
    modules_.remove_if([module](const Module* each) { return each == module; });
    for (furrow_tracepoint* tracepoint : module->loose) set_event(*tracepoint, nullptr);
    for (furrow_adapted_site& site : module->adapted_sites) {
        site.group = nullptr;
        update_site(site);
    }

    ProviderIndex::remove(module, module->adapted_indexed.groups, joining_adapted(mismatch, data));
    const bool was_used =
        ProviderIndex::remove(module, module->indexed.groups, joining_loose(mismatch, data));
    destroy(module);
    return was_used;
}

void Modules::connect(Mismatch mismatch, void* data) noexcept {
    // Most programs have all their providers linked in, and need no index.
    if (std::all_of(modules_.begin(), modules_.end(), [](const Module* each) { return each->loose.empty(); }))
        return;
    const auto join = joining_loose(mismatch, data);
    for (Module* module : modules_) {
        for (uint32_t& number = module->indexed.providers; number < module->events.size(); ++number) {
            const furrow_description* about = module->events[number]->description;
            if (about == nullptr || about->probe == nullptr) continue;
            index_.add_provider(shm::checksum(about->name),
                                {module, number, signature_checksum(about->name, about->signature)},
                                module->indexed.groups, join);
        }
    }
    for (Module* module : modules_) {
        for (uint32_t& number = module->indexed.sites; number < module->loose.size(); ++number) {
            const furrow_tracepoint& site = *module->loose[number];
            index_.add_site(shm::checksum(site.name),
                            {module, number, signature_checksum(site.name, site.signature)},
                            module->indexed.groups, join);
        }
    }
}

void Modules::connect_adapted(Mismatch mismatch, void* data) noexcept {
    const auto join = joining_adapted(mismatch, data);
    for (Module* module : modules_) {
        Module::Indexed& indexed = module->adapted_indexed;
        for (uint32_t& number = indexed.providers; number < module->adapted_events.size(); ++number) {
            furrow_adapted_event& event = *module->adapted_events[number];
            update(event.event);
            adapted_index_.add_provider(event.name_key, {module, number, event.key}, indexed.groups, join);
        }
    }
    for (Module* module : modules_) {
        Module::Indexed& indexed = module->adapted_indexed;
        for (uint32_t& number = indexed.sites; number < module->adapted_sites.size(); ++number) {
            const furrow_adapted_site& site = module->adapted_sites[number];
            adapted_index_.add_site(site.name_key, {module, number, site.key}, indexed.groups, join);
        }
    }
}

void Modules::update(furrow_event& event) noexcept { set_state(event.state, state_of(&event)); }

void Modules::update(const Module& module) noexcept {
    for (furrow_event* event : module.events) update(*event);
    for (furrow_tracepoint* tracepoint : module.linked)
        set_state(tracepoint->state, state_of(tracepoint->event));
    for (furrow_tracepoint* tracepoint : module.loose)
        set_state(tracepoint->state, state_of(tracepoint->event));
    for (const furrow_adapted_site& site : module.adapted_sites) update_site(site);
}

void Modules::mark_loaded_types() const noexcept {
    for (const Module* module : modules_) {
        for (const furrow_event* event : module->events) {
            if (auto* type = static_cast<EventType*>(event->runtime)) type->is_loaded = true;
        }
    }
}

void Modules::update_all() const noexcept {
    for (const Module* module : modules_) update(*module);
}

}  // namespace furrow::runtime
