// How the native macros record each C++ type.
#ifndef FURROW_DETAIL_NATIVE_TYPES_HPP
#define FURROW_DETAIL_NATIVE_TYPES_HPP

#include <cstddef>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "serialize.h"

#define FURROW_FOLDED [[gnu::always_inline, gnu::no_instrument_function]] inline

namespace furrow::detail {

/// The argument by which FURROW_ENUM's and FURROW_STRUCT's functions are found, in the type's namespace.
template <typename Type>
struct Tag {};

template <template <typename> class Test, typename Type, typename = void>
inline constexpr bool has = false;
template <template <typename> class Test, typename Type>
inline constexpr bool has<Test, Type, std::void_t<Test<Type>>> = true;

template <typename Type>
using Conversion = decltype(to_furrow(std::declval<const Type&>()));
template <typename Type>
using Labels = decltype(furrow_labels(Tag<Type>{}));
template <typename Type>
using Members = decltype(furrow_members(Tag<Type>{}, std::declval<const Type&>()));
template <typename Type>
using Element = std::remove_cv_t<std::remove_pointer_t<decltype(void(std::size(std::declval<const Type&>())),
                                                                std::data(std::declval<const Type&>()))>>;
template <typename Type>
using Loaded = decltype(void(Type::is_always_lock_free), std::declval<const Type&>().load());
/// By their members, since <chrono> would double the time that this header takes to compile.
template <typename Type>
using Ticks = decltype(void(Type::period::den), std::declval<const Type&>().count());
template <typename Type>
using SinceEpoch = Ticks<decltype(std::declval<const Type&>().time_since_epoch())>;
template <typename Type>
using Bare = std::remove_cv_t<std::remove_reference_t<Type>>;

template <typename Type>
inline constexpr bool is_number = (std::is_arithmetic_v<Type> || std::is_enum_v<Type>)&&sizeof(Type) <= 8;
template <>
inline constexpr bool is_number<void> = false;
template <typename Element>
inline constexpr bool is_number<Element[]> = false;

template <typename Number>
constexpr furrow_field number_field(uint8_t shape, uint32_t length) {
    if constexpr (std::is_enum_v<Number>) {
        return number_field<std::underlying_type_t<Number>>(shape, length);
    } else {
        constexpr uint16_t flags = std::is_floating_point_v<Number> ? FURROW_FIELD_REAL
                                   : std::is_signed_v<Number>       ? FURROW_FIELD_SIGNED
                                                                    : 0;
        return {nullptr, shape, sizeof(Number), flags, length, nullptr};
    }
}

enum class Kind {
    converted,
    structure,
    number,
    long_real,
    atomic,
    duration,
    time_point,
    c_string,
    pointer,
    text,
    range,
    unsupported
};

template <typename Type>
constexpr Kind kind_of() {
    if constexpr (has<Conversion, Type>) {
        return Kind::converted;
    } else if constexpr (has<Members, Type>) {
        return Kind::structure;
    } else if constexpr (is_number<Type>) {
        return Kind::number;
    } else if constexpr (std::is_same_v<Type, long double>) {
        return Kind::long_real;
    } else if constexpr (has<Loaded, Type>) {
        return Kind::atomic;
    } else if constexpr (has<Ticks, Type>) {
        return Kind::duration;
    } else if constexpr (has<SinceEpoch, Type>) {
        return Kind::time_point;
    } else if constexpr (std::is_same_v<Type, char*> || std::is_same_v<Type, const char*> ||
                         std::is_same_v<Type, char[]>) {
        return Kind::c_string;
    } else if constexpr (std::is_pointer_v<Type> || std::is_null_pointer_v<Type> ||
                         std::is_function_v<Type>) {
        return Kind::pointer;
    } else if constexpr (has<Element, Type>) {
        if (std::is_same_v<Element<Type>, char>) return Kind::text;
        return is_number<Element<Type>> ? Kind::range : Kind::unsupported;
    } else {
        return Kind::unsupported;
    }
}

/// One field that has a value, with its type in the template's arguments so that the serializer folds.
template <uint8_t shape, uint8_t number_size, uint16_t flags, uint32_t length>
struct Leaf {
    static constexpr furrow_field type{nullptr, shape, number_size, flags, length, nullptr};
    furrow_value value;
};

template <typename Number, uint8_t shape = FURROW_SHAPE_NUMBER, uint32_t length = 0>
using NumberLeaf = Leaf<shape, sizeof(Number), number_field<Number>(shape, length).flags, length>;
using StringLeaf = Leaf<FURROW_SHAPE_STRING, 0, 0, 0>;

/// A real if the duration is one. A whole number stops at the limits of 64 bits, as `hours::max()` has to.
template <typename Duration>
FURROW_FOLDED auto nanoseconds_of(const Duration& duration) {
    using Period = typename Duration::period;
    if constexpr (std::is_floating_point_v<Ticks<Duration>>) {
        return static_cast<double>(duration.count()) * (1e9 * Period::num / Period::den);
    } else {
        __extension__ using Wide = __int128;
        constexpr Wide scale = Wide{Period::num} * 1000000000;
        const Wide whole = scale % Period::den == 0 ? duration.count() * (scale / Period::den)
                                                    : duration.count() * scale / Period::den;
        return static_cast<int64_t>(whole > INT64_MAX ? INT64_MAX : whole < INT64_MIN ? INT64_MIN : whole);
    }
}

/// The leaf of a type that is neither converted nor a structure.
template <typename Type>
FURROW_FOLDED auto leaf_of(const Type& object) {
    constexpr Kind kind = kind_of<std::remove_cv_t<Type>>();
    if constexpr (kind == Kind::number && std::is_floating_point_v<Type>) {
        return NumberLeaf<Type>{furrow_real(static_cast<double>(object))};
    } else if constexpr (kind == Kind::number) {
        return NumberLeaf<Type>{furrow_integer(static_cast<uint64_t>(object))};
    } else if constexpr (kind == Kind::long_real) {
        return NumberLeaf<double>{furrow_real(static_cast<double>(object))};
    } else if constexpr (kind == Kind::atomic) {
        return leaf_of(object.load());
    } else if constexpr (kind == Kind::duration) {
        return leaf_of(nanoseconds_of(object));
    } else if constexpr (kind == Kind::time_point) {
        return leaf_of(object.time_since_epoch());
    } else if constexpr (kind == Kind::c_string) {
        return StringLeaf{furrow_string(object)};
    } else if constexpr (kind == Kind::pointer) {
        return Leaf<FURROW_SHAPE_NUMBER, 8, FURROW_FIELD_HEXADECIMAL, 0>{
            furrow_integer(reinterpret_cast<uintptr_t>(object))};
    } else if constexpr (kind == Kind::text && std::is_array_v<Type>) {
        // A buffer's text ends at its first null byte, or with the buffer.
        const char* end = std::char_traits<char>::find(object, sizeof object, '\0');
        return StringLeaf{furrow_elements(object, end ? static_cast<size_t>(end - object) : sizeof object)};
    } else if constexpr (kind == Kind::text) {
        return StringLeaf{furrow_elements(std::data(object), static_cast<size_t>(std::size(object)))};
    } else if constexpr (kind == Kind::range) {
        return NumberLeaf<Element<Type>, FURROW_SHAPE_SEQUENCE, sizeof(uint32_t)>{
            furrow_elements(std::data(object), static_cast<size_t>(std::size(object)))};
    } else {
        return NumberLeaf<int>{};
    }
}

/// How many entries of a list of fields the type takes, and what they are.
template <typename Type, Kind kind = kind_of<Type>()>
struct Described {
    static constexpr size_t count = 1;
    static furrow_field* describe(furrow_field* field, const char* name) {
        static_assert(
            kind != Kind::unsupported,
            "furrow: cannot record this type; convert it, define to_furrow() for it, or use FURROW_STRUCT");
        *field = decltype(leaf_of(std::declval<const Type&>()))::type;
        field->name = name;
        if constexpr (has<Labels, Type>) field->labels = furrow_labels(Tag<Type>{});
        return field + 1;
    }
};

template <typename Type>
struct Described<Type, Kind::converted> : Described<Bare<Conversion<Type>>> {};

template <typename Tuple>
struct DescribedList;

template <typename... Types>
struct DescribedList<std::tuple<Types...>> {
    static constexpr size_t count = (Described<Bare<Types>>::count + ... + 0);
    /// `names` holds one name for each type, each with its null byte.
    static furrow_field* describe(furrow_field* field, [[maybe_unused]] const char* names) {
        ((field = Described<Bare<Types>>::describe(field, names), names += __builtin_strlen(names) + 1), ...);
        return field;
    }
};

template <typename Type>
struct Described<Type, Kind::structure> {
    using List = DescribedList<Members<Type>>;
    static constexpr size_t count = 1 + List::count;
    static furrow_field* describe(furrow_field* field, const char* name) {
        *field = {name, FURROW_SHAPE_STRUCTURE, 0, 0, std::tuple_size_v<Members<Type>>, nullptr};
        return List::describe(field + 1, furrow_member_names(Tag<Type>{}));
    }
};

/// A member of a FURROW_STRUCT: numbers by value, since a bit-field has no address.
template <typename Type>
using Member = std::conditional_t<std::is_scalar_v<Bare<Type>>, Bare<Type>, const Bare<Type>&>;

}  // namespace furrow::detail

#endif
