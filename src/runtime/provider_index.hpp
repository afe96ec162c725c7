#pragma once

#include "runtime/hash_table.hpp"

namespace furrow::runtime {

struct Module;

/// Joins call sites with the providers that are loaded apart from them. A change costs in proportion to what
/// has the same name, however much else is loaded. Under the runtime's lock.
class ProviderIndex {
public:
    /// An event or a call site: the `number`th of its module. `key` stands for its name and signature.
    struct Entry {
        const Module* module;
        uint32_t number;
        uint64_t key;
    };
    /// The providers and sites of one name. Never freed, so loading a library again costs no more memory.
    struct Group {
        Vector<Entry> providers{};
        Vector<Entry> sites{};

        bool has_provider(uint64_t key) const noexcept {
            return std::ranges::count(providers, key, &Entry::key) != 0;
        }
    };

    // In each of these, `join(group, site)` is called for a site whose provider may have changed. `groups` is
    // the module's own list of those that it is in. Without memory an entry is left out.

    template <typename Join>
    void add_provider(uint64_t name_key, Entry provider, Vector<Group*>& groups, Join join) noexcept {
        Group* group = enter(name_key, groups);
        if (group == nullptr || !group->providers.push(provider)) return;
        for (const Entry& site : group->sites) join(*group, site);
    }

    template <typename Join>
    void add_site(uint64_t name_key, Entry site, Vector<Group*>& groups, Join join) noexcept {
        if (Group* group = enter(name_key, groups); group != nullptr && group->sites.push(site))
            join(*group, site);
    }

    /// Returns whether a site of another module was using one of its providers.
    template <typename Join>
    static bool remove(const Module* module, const Vector<Group*>& groups, Join join) noexcept {
        const auto is_its = [module](const Entry& entry) { return entry.module == module; };
        bool was_used = false;
        for (Group* group : groups) {
            group->sites.remove_if(is_its);
            if (std::ranges::none_of(group->providers, is_its)) continue;
            group->providers.remove_if(is_its);
            was_used = was_used || !group->sites.empty();
            for (const Entry& site : group->sites) join(*group, site);
        }
        return was_used;
    }

private:
    Group* enter(uint64_t name_key, Vector<Group*>& groups) noexcept {
        Group* const* known = by_name_.find(name_key);
        Group* group = known != nullptr ? *known : create<Group>();
        if (group == nullptr || (known == nullptr && !by_name_.insert(name_key, group))) return nullptr;
        return groups.push(group) ? group : nullptr;
    }

    HashTable<Group*> by_name_;
};

}  // namespace furrow::runtime
