#pragma once

#include <cstddef>

namespace kiln {

/// Reserves inaccessible address space for `map_code_views`, for the life of the process.
std::byte* reserve_code_range(size_t size);

/// What lies behind the two views. `name_code_for_profiler` needs `for_profiler`, which may not work under an emulator.
enum class CodeBacking : bool { usual, for_profiler };

/// Maps fresh memory twice: executable at `executable`, inside a reserved range, and writable at the address returned.
/// Both views stay shared with a copy of the process.
std::byte* map_code_views(std::byte* executable, size_t size, CodeBacking backing);

/// Drops both views; the executable one is reserved again.
void unmap_code_views(std::byte* executable, std::byte* writable, size_t size) noexcept;

/// Makes every thread fetch what was written through the other view, and see the data that this one has seen.
void flush_instruction_cache(const std::byte* executable, size_t size);

/// Whether an address that has been run may be given new code at once. Elsewhere its page must go through
/// `forget_code_page` first. On Arm this tries it, once: qemu-user 7 ignores cache flushes, and keeps its translations
/// while a page stays executable.
#if defined(__x86_64__)
inline bool code_is_reusable_in_place() { return true; }
#else
bool code_is_reusable_in_place();
#endif

size_t code_page_size();

/// No thread may be running code of that page.
void forget_code_page(std::byte* executable) noexcept;

}  // namespace kiln
