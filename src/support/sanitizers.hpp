#pragma once

#include <cstddef>

// For builds under a sanitizer. ThreadSanitizer does not see what managed code does, and so not how it synchronises.

#if defined(__SANITIZE_THREAD__)
extern "C" void AnnotateBenignRaceSized(const char*, int, const volatile void*, size_t, const char*);
extern "C" void AnnotateIgnoreWritesBegin(const char*, int);
extern "C" void AnnotateIgnoreWritesEnd(const char*, int);
#endif

namespace kiln {

/// The factor by which time limits are stretched, since sanitizers slow the same work down.
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
inline constexpr unsigned sanitizer_slowdown = 40;
#else
inline constexpr unsigned sanitizer_slowdown = 1;
#endif

/// For memory that managed code shares between threads by its own rules.
inline void exempt_from_race_checks([[maybe_unused]] const void* start, [[maybe_unused]] size_t size) {
#if defined(__SANITIZE_THREAD__)
    AnnotateBenignRaceSized(__FILE__, __LINE__, start, size, "managed memory");
#endif
}

/// Calls `make` with its writes hidden from the race detector. It is for objects that no other thread can see yet, but
/// that may later be published through managed memory.
template <class Make>
auto make_unchecked(const Make& make) {
#if defined(__SANITIZE_THREAD__)
    struct Scope {
        Scope() { AnnotateIgnoreWritesBegin(__FILE__, __LINE__); }
        ~Scope() { AnnotateIgnoreWritesEnd(__FILE__, __LINE__); }
    } scope;
#endif
    return make();
}

}  // namespace kiln
