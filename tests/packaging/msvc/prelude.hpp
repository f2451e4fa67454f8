#pragma once

// For Clang's MSVC target, where Microsoft's own headers are not at hand. MinGW's and libc++'s stand in for them, and
// need GNU C. What is included after this sees none of it, and so takes the branches that MSVC would.

#include <_mingw.h>
#define __MINGW_IMPORT extern __declspec(dllimport)
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <exception>
#include <functional>
#include <initializer_list>
#include <limits>
#include <list>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>
#include <version>

#undef __GNUC__
#undef __clang__
#undef __x86_64__
#pragma clang poison __attribute__ __PRETTY_FUNCTION__ __int128 __builtin_bit_cast asm

// As Microsoft's <windows.h> has them.
#undef min
#undef max
#undef small
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define small char
