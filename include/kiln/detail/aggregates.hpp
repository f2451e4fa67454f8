#pragma once

// Finds the members of an aggregate, in standard C++20. Not for direct use.

#include <cstddef>
#include <type_traits>
#include <utility>

// The members of a packed struct are misaligned, but only their addresses are taken.
#ifdef __GNUC__
#define KILN_MISALIGNED __attribute__((no_sanitize("alignment")))
#else
#define KILN_MISALIGNED
#endif

namespace kiln::detail {

inline constexpr size_t most_members = 64;

/// `takes` is whether a `T` can be initialised with `count` members and then `Rest`. Empty braces stand for one member
/// each, even an array. `visit` calls a function with the members of a `T` that has exactly that many.
template <size_t count>
struct Members {
    template <class T, class... Rest>
    static constexpr bool takes = count == 0 && requires {
        T{Rest{}...};
    };
};

// clang-format off
#define KILN_NAME(id) member_##id
#define KILN_BRACES(id) {}
#define KILN_MEMBERS(count, before, last, group) \
    template <> \
    struct Members<count> { \
        template <class T, class... Rest> \
        static constexpr bool takes = requires { T{before(KILN_BRACES) last(KILN_BRACES, group), Rest{}...}; }; \
        template <class T, class Visitor> \
        KILN_MISALIGNED static void visit(const T& object, Visitor& visitor) { \
            const auto& [before(KILN_NAME) last(KILN_NAME, group)] = object; \
            visitor(before(KILN_NAME) last(KILN_NAME, group)); \
        } \
    };

// A list is some whole groups of eight, and then one to eight more.
#define KILN_LAST_1(F, group) F(group##1)
#define KILN_LAST_2(F, group) KILN_LAST_1(F, group), F(group##2)
#define KILN_LAST_3(F, group) KILN_LAST_2(F, group), F(group##3)
#define KILN_LAST_4(F, group) KILN_LAST_3(F, group), F(group##4)
#define KILN_LAST_5(F, group) KILN_LAST_4(F, group), F(group##5)
#define KILN_LAST_6(F, group) KILN_LAST_5(F, group), F(group##6)
#define KILN_LAST_7(F, group) KILN_LAST_6(F, group), F(group##7)
#define KILN_LAST_8(F, group) KILN_LAST_7(F, group), F(group##8)
#define KILN_GROUPS_0(F)
#define KILN_GROUPS_1(F) KILN_GROUPS_0(F) KILN_LAST_8(F, 0),
#define KILN_GROUPS_2(F) KILN_GROUPS_1(F) KILN_LAST_8(F, 1),
#define KILN_GROUPS_3(F) KILN_GROUPS_2(F) KILN_LAST_8(F, 2),
#define KILN_GROUPS_4(F) KILN_GROUPS_3(F) KILN_LAST_8(F, 3),
#define KILN_GROUPS_5(F) KILN_GROUPS_4(F) KILN_LAST_8(F, 4),
#define KILN_GROUPS_6(F) KILN_GROUPS_5(F) KILN_LAST_8(F, 5),
#define KILN_GROUPS_7(F) KILN_GROUPS_6(F) KILN_LAST_8(F, 6),
#define KILN_EIGHT(group) \
    KILN_MEMBERS(8 * (group) + 1, KILN_GROUPS_##group, KILN_LAST_1, group) \
    KILN_MEMBERS(8 * (group) + 2, KILN_GROUPS_##group, KILN_LAST_2, group) \
    KILN_MEMBERS(8 * (group) + 3, KILN_GROUPS_##group, KILN_LAST_3, group) \
    KILN_MEMBERS(8 * (group) + 4, KILN_GROUPS_##group, KILN_LAST_4, group) \
    KILN_MEMBERS(8 * (group) + 5, KILN_GROUPS_##group, KILN_LAST_5, group) \
    KILN_MEMBERS(8 * (group) + 6, KILN_GROUPS_##group, KILN_LAST_6, group) \
    KILN_MEMBERS(8 * (group) + 7, KILN_GROUPS_##group, KILN_LAST_7, group) \
    KILN_MEMBERS(8 * (group) + 8, KILN_GROUPS_##group, KILN_LAST_8, group)

KILN_EIGHT(0) KILN_EIGHT(1) KILN_EIGHT(2) KILN_EIGHT(3) KILN_EIGHT(4) KILN_EIGHT(5) KILN_EIGHT(6) KILN_EIGHT(7)

#undef KILN_NAME
#undef KILN_BRACES
#undef KILN_MEMBERS
#undef KILN_EIGHT
    // clang-format on

    // Probe initialisers, which convert to any member, only to a union, and only to a base of `T`.
    struct AnyMember {
    template <class U>
    operator U() const;
};
struct AnyUnion {
    template <class U, class = std::enable_if_t<std::is_union_v<U>>>
    operator U() const;
};
template <class T>
struct AnyBase {
    template <class U, class = std::enable_if_t<std::is_base_of_v<U, T> && !std::is_same_v<U, T>>>
    operator U() const;
};

template <class T, size_t count = 0>
constexpr size_t count_from() {
    if constexpr (Members<count>::template takes<T, AnyUnion>) {
        return 0;  // it may be anonymous
    } else if constexpr (Members<count + 1>::template takes<T>) {
        return count_from<T, count + 1>();
    } else {
        return Members<count>::template takes<T, AnyMember> ? 0 : count;
    }
}

/// The number of members of `T`, or 0 if a structured binding might not reach them.
template <class T>
constexpr size_t member_count() {
    constexpr bool is_like_tuple = requires { std::tuple_size<T>::value; };
    if constexpr (!std::is_class_v<T> || !std::is_aggregate_v<T> || is_like_tuple) {
        return 0;
    } else if constexpr (Members<0>::takes<T, AnyBase<T>>) {
        return 0;
    } else {
        return count_from<T>();
    }
}

}  // namespace kiln::detail
