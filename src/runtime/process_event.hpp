#pragma once

#include "runtime/write.hpp"

namespace furrow::runtime {

/// An event that any thread or signal handler may write.
class ProcessEvent {
public:
    constexpr ProcessEvent(const char* name, std::initializer_list<furrow_field> fields) : name_(name) {
        std::ranges::copy(fields, fields_);
    }

    void declare(EventTypes& types) noexcept {
        if (type() == nullptr) type_.store(types.intern_own(name_, fields_), std::memory_order_release);
    }

    /// Null until it is declared. Acquire: the type is complete.
    const EventType* type() const noexcept { return type_.load(std::memory_order_acquire); }
    /// A child of vfork() has nothing of its own to tell of.
    bool is_on() const noexcept { return type() != nullptr && type()->is_on() && !shares_storage(); }

    template <typename... Values>
    void write(Values... values) const noexcept {
        furrow_value list[] = {values..., {}};
        if (is_on()) write_own(*type(), list, {}, Delivery::recorded);
    }

private:
    const char* name_;
    furrow_field fields_[4]{};
    std::atomic<EventType*> type_{nullptr};
};

}  // namespace furrow::runtime
