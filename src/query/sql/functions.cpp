#include "query/sql/functions.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "os/error.hpp"

namespace furrow::query::sql {
namespace {

/// Wraps a callback, since SQLite's throw nothing.
template <auto function, typename... Arguments>
void guarded(sqlite3_context* context, Arguments... arguments) noexcept {
    try {
        function(context, arguments...);
    } catch (const std::exception& error) {
        sqlite3_result_error(context, error.what(), -1);
    }
}

/// SQLite gives it zeroed, and frees it.
template <typename State>
State& state_of(sqlite3_context* context) {
    static_assert(std::is_trivial_v<State> && alignof(State) <= 8);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a state may be a pointer
    void* const state = sqlite3_aggregate_context(context, sizeof(State));
    if (state == nullptr) throw std::bad_alloc();
    return *static_cast<State*>(state);
}

/// SQLite's own fails past 2^63, which a few times since the epoch add up to.
struct [[gnu::packed]] Sum {
    WideInteger whole;
    long double rest;
    int64_t count;
    int64_t reals;

    template <int sign>
    static void add(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
        Sum& sum = state_of<Sum>(context);
        if (sqlite3_value_numeric_type(values[0]) == SQLITE_NULL) return;
        sum.count += sign;
        if (const std::optional<WideInteger> number = integer_of(values[0])) {
            sum.whole += sign * *number;
        } else {
            sum.rest += sign * sqlite3_value_double(values[0]);
            sum.reals += sign;
        }
    }

    static void give(sqlite3_context* context) {
        const Sum& sum = state_of<Sum>(context);
        if (sum.reals != 0)
            return sqlite3_result_double(context,
                                         static_cast<double>(sum.rest + static_cast<long double>(sum.whole)));
        if (sum.count != 0) set_result(context, WideInteger{sum.whole});
    }
};

struct PercentileKind {
    const char* name;
    int argument_count;
    /// The second argument's value for the largest.
    double whole;
    bool interpolates;
};

constexpr PercentileKind percentile_kinds[] = {{"percentile", 2, 100, true},
                                               {"percentile_cont", 2, 1, true},
                                               {"percentile_disc", 2, 1, false},
                                               {"median", 1, 1, true}};

/// It keeps every value, in eight bytes for as long as all are ordinary integers.
class Percentile {
public:
    static void add(sqlite3_context* context, int count, sqlite3_value** values) {
        const auto& kind = *static_cast<const PercentileKind*>(sqlite3_user_data(context));
        Percentile*& own = state_of<Percentile*>(context);
        const bool is_number = count == 1 || sqlite3_value_numeric_type(values[1]) <= SQLITE_FLOAT;
        const double argument = count == 1 ? 0.5 : sqlite3_value_double(values[1]);
        if (!is_number || argument < 0 || argument > kind.whole ||
            (own != nullptr && own->argument_ != argument))
            throw Error(std::string("the second argument of ") + kind.name +
                        "() must be one number from 0 to " + std::to_string(int(kind.whole)));
        if (own == nullptr) own = new Percentile(argument);
        const int type = sqlite3_value_numeric_type(values[0]);
        if (type == SQLITE_INTEGER && own->others_.empty())
            return own->integers_.push_back(sqlite3_value_int64(values[0]));
        if (type == SQLITE_NULL) return;
        const std::optional<WideInteger> whole = integer_of(values[0]);
        if (!whole && type != SQLITE_FLOAT) throw Error(std::string(kind.name) + "() takes only numbers");
        for (; !own->integers_.empty(); own->integers_.pop_back())
            own->others_.push_back(static_cast<long double>(own->integers_.back()));
        own->others_.push_back(whole ? static_cast<long double>(*whole) : sqlite3_value_double(values[0]));
        own->has_reals_ |= !whole;
    }

    static void finish(sqlite3_context* context) {
        const std::unique_ptr<Percentile> own(state_of<Percentile*>(context));
        if (!own || own->integers_.size() + own->others_.size() == 0) return;
        const auto& kind = *static_cast<const PercentileKind*>(sqlite3_user_data(context));
        const long double value =
            own->others_.empty() ? own->select(own->integers_, kind) : own->select(own->others_, kind);
        if (own->has_reals_ || value != std::floor(value))
            return sqlite3_result_double(context, static_cast<double>(value));
        set_result(context, static_cast<WideInteger>(value));
    }

private:
    explicit Percentile(double argument) : argument_(argument) {}

    template <typename Number>
    long double select(std::deque<Number>& values, const PercentileKind& kind) const {
        // Rounded, since the double for 0.99 is a little off, and a rank must not be.
        constexpr long double parts = 1e12;
        const long double share = std::round(argument_ / kind.whole * parts);
        const auto count = static_cast<long double>(values.size());
        const long double rank = kind.interpolates ? share * (count - 1) / parts
                                                   : std::max(std::ceil(share * count / parts), 1.0L) - 1;
        const auto lower = values.begin() + static_cast<ptrdiff_t>(rank);
        std::nth_element(values.begin(), lower, values.end());
        const auto low = static_cast<long double>(*lower);
        if (rank == std::floor(rank)) return low;
        return low + (static_cast<long double>(*std::min_element(lower + 1, values.end())) - low) *
                         (rank - std::floor(rank));
    }

    double argument_;
    /// At most one of the two has values.
    std::deque<int64_t> integers_;
    std::deque<long double> others_;
    bool has_reals_ = false;
};

/// Gives the same 64 bits as a number of that type.
template <typename Integer>
void reinterpret(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
    if (sqlite3_value_numeric_type(values[0]) == SQLITE_NULL) return;
    const std::optional<WideInteger> number = integer_of(values[0]);
    if (!number) throw Error("signed() and unsigned() take only integers");
    set_result(context, WideInteger{static_cast<Integer>(*number)});
}

}  // namespace

void add_functions(sqlite3* connection) {
    constexpr int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    check(connection, sqlite3_create_window_function(connection, "sum", 1, flags, nullptr,
                                                     guarded<Sum::add<1>>, guarded<Sum::give>,
                                                     guarded<Sum::give>, guarded<Sum::add<-1>>, nullptr));
    for (const PercentileKind& kind : percentile_kinds)
        check(connection, sqlite3_create_function(connection, kind.name, kind.argument_count, flags,
                                                  const_cast<PercentileKind*>(&kind), nullptr,
                                                  guarded<Percentile::add>, guarded<Percentile::finish>));
    check(connection, sqlite3_create_function(connection, "signed", 1, flags, nullptr,
                                              guarded<reinterpret<int64_t>>, nullptr, nullptr));
    check(connection, sqlite3_create_function(connection, "unsigned", 1, flags, nullptr,
                                              guarded<reinterpret<uint64_t>>, nullptr, nullptr));
}

}  // namespace furrow::query::sql
