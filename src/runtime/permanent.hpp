#pragma once

namespace furrow::runtime {

/// A global that is never destroyed, since threads go on tracing while the process exits.
template <typename Object>
union Permanent {
    constexpr Permanent() : object() {}
    ~Permanent() {}

    Object& operator*() noexcept { return object; }
    Object* operator->() noexcept { return &object; }

    Object object;
};

}  // namespace furrow::runtime
