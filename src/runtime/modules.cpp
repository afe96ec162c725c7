#include "runtime/modules.hpp"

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

int state_of(const furrow_event* event) noexcept {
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

/// Release: the call site gets what the probes point to. They come before the state that leads to them.
void update_site(const furrow_adapted_site& site) noexcept {
    const int state = site.provider == nullptr ? FURROW_STATE_OFF : state_of(&site.provider->event);
    const void* probes = state == FURROW_STATE_OFF     ? nullptr
                         : state == FURROW_STATE_PLAIN ? site.provider->plain_probes
                                                       : site.provider->filtered_probes;
    if (*site.probes != probes) __atomic_store_n(site.probes, probes, __ATOMIC_RELEASE);
    set_state(*site.state, state != FURROW_STATE_OFF ? 1 : 0);
}

auto joining_loose(Modules::Mismatch mismatch, void* data) noexcept {
    return [=](const ProviderIndex::Group& group, const ProviderIndex::Entry& site) {
        const ProviderIndex::Entry* provider = group.provider_of(site.key);
        furrow_tracepoint& tracepoint = *site.module->loose[site.number];
        set_event(tracepoint, provider != nullptr ? provider->module->events[provider->number] : nullptr);
        if (provider == nullptr && !group.providers.empty()) mismatch(data, tracepoint.name);
    };
}

auto joining_adapted(Modules::Mismatch mismatch, void* data) noexcept {
    return [=](const ProviderIndex::Group& group, const ProviderIndex::Entry& entry) {
        const ProviderIndex::Entry* provider = group.provider_of(entry.key);
        furrow_adapted_site& site = entry.module->adapted_sites[entry.number];
        site.provider = provider != nullptr ? provider->module->adapted_events[provider->number] : nullptr;
        update_site(site);
        if (provider == nullptr && !group.providers.empty()) mismatch(data, site.name);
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
        site.provider = nullptr;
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
