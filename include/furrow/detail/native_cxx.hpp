// The native macros in C++. A call site is a class template's instance rather than an entry of a section,
// because gcc ignores or refuses section attributes in templates and inline functions.
#ifndef FURROW_DETAIL_NATIVE_CXX_HPP
#define FURROW_DETAIL_NATIVE_CXX_HPP

#include "module.h"
#include "native_arguments.h"
#include "native_types.hpp"

namespace furrow::detail {

struct Heading {
    const char* name;
    const char* field_names;
    int level;
    const char* spelling;
    bool ends_scope;
};

/// Only its type matters: the macros make one in a branch that is never taken.
template <typename... Types>
struct TypesOf {
    TypesOf(Tag<void> /*start*/, const Types&... /*fields*/) {}
    Tag<std::tuple<const Types&...>>* tag = nullptr;
};

template <typename Number>
struct Numbers {
    const Number* first;
    size_t count;

    FURROW_FOLDED const Number* data() const { return first; }
    FURROW_FOLDED size_t size() const { return count; }
};

/// Whether a field of this type refers to text or numbers elsewhere.
template <typename Type>
constexpr bool has_elements();

template <typename... Types>
constexpr bool any_has_elements(Tag<std::tuple<Types...>> /*members*/) {
    return (has_elements<Bare<Types>>() || ...);
}

template <typename Type>
constexpr bool has_elements() {
    constexpr Kind kind = kind_of<Type>();
    if constexpr (kind == Kind::converted) {
        return has_elements<Bare<Conversion<Type>>>();
    } else if constexpr (kind == Kind::structure) {
        return any_has_elements(Tag<Members<Type>>{});
    } else {
        return kind == Kind::c_string || kind == Kind::text || kind == Kind::range;
    }
}

/// Whether a field with elements comes before one with side effects. The last field has bit 1 of `effects`.
template <typename... Types>
constexpr bool needs_copies(Tag<std::tuple<Types...>>* /*types*/, unsigned long long effects) {
    [[maybe_unused]] size_t number = sizeof...(Types) + 1;
    return ((--number, has_elements<Bare<Types>>() && (effects & ((1ULL << number) - 1)) != 0) || ...);
}

/// A structure's members, as copy_of() has made them.
template <typename... Types>
struct CopiedMembers {
    std::tuple<Types...> members;
};

template <typename... Types>
FURROW_FOLDED std::tuple<Types...> furrow_members(Tag<CopiedMembers<Types...>> /*type*/,
                                                  const CopiedMembers<Types...>& copy) {
    return copy.members;
}

/// A field's value as it is now, which later fields cannot change. Its elements lie in `copies`.
template <typename Type>
FURROW_FOLDED auto copy_of(furrow_copies& copies, const Type& object);

template <typename Tuple, size_t... indexes>
FURROW_FOLDED auto copy_members([[maybe_unused]] furrow_copies& copies, const Tuple& members,
                                std::index_sequence<indexes...> /*indexes*/) {
    return CopiedMembers<decltype(copy_of(copies, std::get<indexes>(members)))...>{
        {copy_of(copies, std::get<indexes>(members))...}};
}

template <typename Type>
FURROW_FOLDED auto copy_of(furrow_copies& copies, const Type& object) {
    using Plain = std::remove_cv_t<Type>;
    constexpr Kind kind = kind_of<Plain>();
    if constexpr (kind == Kind::converted) {
        return copy_of(copies, to_furrow(object));
    } else if constexpr (kind == Kind::structure) {
        return copy_members(copies, furrow_members(Tag<Plain>{}, object),
                            std::make_index_sequence<std::tuple_size_v<Members<Plain>>>{});
    } else if constexpr (kind == Kind::atomic) {
        return copy_of(copies, object.load());
    } else if constexpr (kind == Kind::c_string) {
        return furrow_address(furrow_copy_elements(&copies, furrow_string(object), 1, 1));
    } else if constexpr (kind == Kind::text || kind == Kind::range) {
        const furrow_value value =
            furrow_copy_elements(&copies, leaf_of(object).value, sizeof(Element<Type>), 0);
        return Numbers<Element<Type>>{reinterpret_cast<const Element<Type>*>(value.bits), value.count};
    } else {
        return object;
    }
}

/// A copy if a later field has side effects, and otherwise the field itself.
template <bool is_copied, typename Type>
FURROW_FOLDED decltype(auto) field_value([[maybe_unused]] furrow_copies& copies, const Type& object) {
    if constexpr (is_copied && kind_of<std::remove_cv_t<Type>>() != Kind::unsupported) {
        return copy_of(copies, object);
    } else {
        return object;
    }
}

/// Whether flattening it may call a to_furrow(), which could reuse an earlier field's buffer.
template <typename Type>
inline constexpr bool may_convert = kind_of<Type>() == Kind::converted || kind_of<Type>() == Kind::structure;

template <typename... Leaves>
FURROW_FOLDED void serialize(const furrow_event* event, const void* caller, Leaves... leaves) {
    int way = FURROW_STATE_OFF;
    FURROW_PREFILTER(event, way, (FURROW_TEST(Leaves::type, leaves.value), ...););
    FURROW_SERIALIZE(
        event, way, caller, ((furrow_size += furrow_measure_short(Leaves::type, &leaves.value)), ...);
        , ((furrow_to = furrow_put(furrow_to, Leaves::type, leaves.value)), ...);, leaves.value..., );
}

/// Turns the first `pending` arguments into leaves, one by one, and moves them to the end. Each step calls
/// the next, so that what to_furrow() returns lives until the event is written.
template <size_t pending, typename First, typename... Rest>
FURROW_FOLDED void flatten(const furrow_event* event, const void* caller, const First& first,
                           const Rest&... rest);

template <size_t pending, typename... Arguments>
FURROW_FOLDED void proceed(const furrow_event* event, const void* caller, const Arguments&... arguments) {
    if constexpr (pending == 0) {
        serialize(event, caller, arguments...);
    } else {
        flatten<pending>(event, caller, arguments...);
    }
}

template <size_t pending, typename Tuple, size_t... indexes, typename... Rest>
FURROW_FOLDED void spread(const furrow_event* event, const void* caller, const Tuple& members,
                          std::index_sequence<indexes...> /*indexes*/, const Rest&... rest) {
    proceed<pending + sizeof...(indexes)>(event, caller, std::get<indexes>(members)..., rest...);
}

template <size_t pending, typename First, typename... Rest>
FURROW_FOLDED void flatten(const furrow_event* event, const void* caller, const First& first,
                           const Rest&... rest) {
    using Type = std::remove_cv_t<First>;
    if constexpr (kind_of<Type>() == Kind::converted) {
        proceed<pending>(event, caller, to_furrow(first), rest...);
    } else if constexpr (kind_of<Type>() == Kind::structure) {
        spread<pending - 1>(event, caller, furrow_members(Tag<Type>{}, first),
                            std::make_index_sequence<std::tuple_size_v<Members<Type>>>{}, rest...);
    } else if constexpr (has_elements<Type>() && std::is_trivially_destructible_v<Type> &&
                         (may_convert<std::remove_cv_t<Rest>> || ...)) {
        FURROW_DECLARE_COPIES(true);
        proceed<pending - 1>(event, caller, rest..., leaf_of(copy_of(furrow_copied, first)));
    } else {
        proceed<pending - 1>(event, caller, rest..., leaf_of(first));
    }
}

/// Numbers go to the probe in registers, so that a disabled event does not force them into memory.
template <typename Type>
using Passed = std::conditional_t<std::is_scalar_v<Type>, std::remove_cv_t<Type>, const Type&>;

/// One for each list of types, out of line: the call site stays a test and a call.
template <typename... Types>
[[gnu::noinline, gnu::no_instrument_function]] FURROW_HIDDEN void probe(const furrow_event* event,
                                                                        Passed<Types>... fields) {
    proceed<sizeof...(Types)>(event, __builtin_return_address(0), fields...);
}

/// Hidden, so that each shared library has its own and can be unloaded.
template <typename Place>
struct FURROW_HIDDEN Site {
    static inline furrow_event event{FURROW_STATE_UNREGISTERED, nullptr, nullptr};

    template <typename Fields>
    [[gnu::noinline, gnu::cold, gnu::no_instrument_function]] static bool announce() {
        static constexpr Heading heading = Place::heading();
        furrow_field fields[DescribedList<Fields>::count + 1]{};
        DescribedList<Fields>::describe(fields, heading.field_names);
        const furrow_description description{
            sizeof description, heading.name,      fields, &heading.level, nullptr, nullptr, nullptr,
            heading.spelling,   heading.ends_scope};
        furrow_register_event(&furrow_module, &event, &description);
        return FURROW_STATE_OF(event) != FURROW_STATE_OFF;
    }

    template <typename Fields>
    struct FURROW_HIDDEN AtLoad {
        static inline const bool announced = announce<Fields>();
    };

    template <typename Fields>
    FURROW_FOLDED static bool is_on(Tag<Fields>* /*types*/) {
        static_cast<void>(&AtLoad<Fields>::announced);
        const int state = FURROW_STATE_OF(event);
        if (__builtin_expect(state == FURROW_STATE_OFF, 1)) return false;
        // Another static object's constructor can come here first.
        return __builtin_expect(state != FURROW_STATE_UNREGISTERED, 1) || announce<Fields>();
    }

    /// A constructor, since the arguments in its braces are evaluated in order.
    struct FURROW_HIDDEN Write {
        template <typename... Types>
        FURROW_FOLDED explicit Write(Tag<void> /*start*/, const Types&... fields) {
            probe<Types...>(&event, fields...);
            // Not a tail call: the probe's return address is the event's `ip`.
            __asm__ __volatile__("");
        }
    };
};

/// `Place` describes the event that ends it, whose one field, if it has any, is the duration.
template <typename Place>
class ScopeGuard {
public:
    FURROW_FOLDED explicit ScopeGuard(Place /*place*/) { scope_.owner = 0; }
    ScopeGuard(const ScopeGuard&) = delete;
    ScopeGuard& operator=(const ScopeGuard&) = delete;
    FURROW_FOLDED ~ScopeGuard() {
        if (!FURROW_MUST_CLOSE(scope_, Site<Place>::event) || is_cancelled_) return;
        if (!is_on() && scope_.owner == 0) return;
        if constexpr (is_timed) {
            furrow_close_timed_scope(&scope_, &Site<Place>::event, start_);
        } else {
            furrow_close_scope(&scope_, &Site<Place>::event, nullptr);
        }
    }

    /// A field's expression may throw between these two, and the scope has then not begun.
    FURROW_FOLDED void prepare() { is_cancelled_ = true; }
    FURROW_FOLDED void open(const furrow_event& begin) {
        is_cancelled_ = false;
        if (is_on()) furrow_open_scope(&scope_, &begin, &Site<Place>::event);
    }

    FURROW_FOLDED void start() {
        if constexpr (is_timed) start_ = is_on() ? furrow_now() : 0;
    }

private:
    static constexpr bool is_timed = Place::heading().field_names[0] != '\0';
    using Fields = std::conditional_t<is_timed, std::tuple<uint64_t>, std::tuple<>>;

    FURROW_FOLDED static bool is_on() { return Site<Place>::is_on(static_cast<Tag<Fields>*>(nullptr)); }

    furrow_scope scope_;
    uint64_t start_ = 0;
    bool is_cancelled_ = false;
};

}  // namespace furrow::detail

// clang-format off
#define FURROW_CXX_NAME(event, number, field) FURROW_MARKED_NAME(field) "\0"
#define FURROW_CXX_ARGUMENT(event, number, field) , FURROW_EXPRESSION(field)
#define FURROW_CXX_TYPES(...) \
    ::furrow::detail::TypesOf{::furrow::detail::Tag<void>{} FURROW_EACH(FURROW_CXX_ARGUMENT, __VA_ARGS__)}.tag

#define FURROW_CXX_EFFECTS(event, number, field) | FURROW_HAS_EFFECTS(FURROW_EXPRESSION(field)) * 1ULL << number
#define FURROW_CXX_VALUE(event, number, field) \
    , ::furrow::detail::field_value<FURROW_HAS_LATER_EFFECTS(number)>(furrow_copied, FURROW_EXPRESSION(field))

#define FURROW_CXX_PLACE(level, suffix, spelling, ends_scope, ...) \
    struct furrow_place { \
        static constexpr ::furrow::detail::Heading heading() { \
            return {"" FURROW_FIRST(__VA_ARGS__) suffix, "" FURROW_EACH(FURROW_CXX_NAME, __VA_ARGS__), level, \
                    spelling, ends_scope}; \
        } \
    }

#define FURROW_EMIT(level, spelling, ...) FURROW_CXX_EMIT(level, "", spelling, , , __VA_ARGS__)
/* `first` and `then` are statements that come before and after the writing. */
#define FURROW_CXX_EMIT(level, suffix, spelling, first, then, ...) \
    do { \
        FURROW_CHECK_COUNT(__VA_ARGS__); \
        FURROW_CXX_PLACE(level, suffix, spelling, false, __VA_ARGS__); \
        auto* const furrow_types = true ? nullptr : FURROW_CXX_TYPES(__VA_ARGS__); \
        if (::furrow::detail::Site<furrow_place>::is_on(furrow_types)) { \
            first \
            FURROW_DECLARE_EFFECTS(FURROW_EACH(FURROW_CXX_EFFECTS, __VA_ARGS__)); \
            FURROW_DECLARE_COPIES(::furrow::detail::needs_copies(decltype(furrow_types){}, furrow_effects)); \
            static_cast<void>(typename ::furrow::detail::Site<furrow_place>::Write{ \
                ::furrow::detail::Tag<void>{} FURROW_EACH(FURROW_CXX_VALUE, __VA_ARGS__)}); \
            then \
        } \
    } while (0)

/* `end` is the scope's name and the field of its end, in parentheses. */
#define FURROW_CXX_SCOPE(guard, end, level, spelling, ...) \
    ::furrow::detail::ScopeGuard guard([]() FURROW_UNTRACED { \
        FURROW_CXX_PLACE(level, "_end", nullptr, true, FURROW_SPREAD end); \
        return furrow_place{}; \
    }()); \
    FURROW_CXX_EMIT(level, "_begin", spelling, guard.prepare();, \
                    guard.open(::furrow::detail::Site<furrow_place>::event);, __VA_ARGS__); \
    guard.start()
#define FURROW_OPEN_SCOPE(guard, level, spelling, ...) \
    FURROW_CXX_SCOPE(guard, (FURROW_FIRST(__VA_ARGS__)), level, spelling, __VA_ARGS__)
#define FURROW_OPEN_TIMED_SCOPE(guard, level, spelling, ...) \
    FURROW_CXX_SCOPE(guard, (FURROW_FIRST(__VA_ARGS__), duration_ns), level, spelling, __VA_ARGS__)

#define FURROW_CXX_LABEL(type, number, name) \
    {#name, static_cast<uint64_t>(type::name), static_cast<uint64_t>(type::name), 0},
#define FURROW_DESCRIBE_ENUM(...) \
    [[maybe_unused]] inline FURROW_UNTRACED const furrow_label* furrow_labels( \
        ::furrow::detail::Tag<FURROW_FIRST(__VA_ARGS__)>) { \
        static constexpr furrow_label furrow_list[] = { \
            FURROW_EACH(FURROW_CXX_LABEL, __VA_ARGS__) {nullptr, 0, 0, 0}}; \
        return furrow_list; \
    } \
    FURROW_CHECK_COUNT(__VA_ARGS__)

#define FURROW_CXX_MEMBER(type, number, name) \
    , ::std::tuple<::furrow::detail::Member<decltype(furrow_object.name)>>(furrow_object.name)
#define FURROW_DESCRIBE_STRUCT(...) \
    [[maybe_unused]] constexpr const char* furrow_member_names(::furrow::detail::Tag<FURROW_FIRST(__VA_ARGS__)>) { \
        return "" FURROW_EACH(FURROW_CXX_NAME, __VA_ARGS__); \
    } \
    [[maybe_unused]] inline FURROW_UNTRACED auto furrow_members(::furrow::detail::Tag<FURROW_FIRST(__VA_ARGS__)>, \
                                                               const FURROW_FIRST(__VA_ARGS__)& furrow_object) { \
        return ::std::tuple_cat(::std::tuple<>() FURROW_EACH(FURROW_CXX_MEMBER, __VA_ARGS__)); \
    } \
    FURROW_CHECK_COUNT(__VA_ARGS__)
// clang-format on

#endif
