#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// Windows walks every stack by tables, so generated code registers its own. Other systems need none.

namespace kiln {

/// A stretch of x86-64 code with one layout of its frame. Code in no stretch has its return address at rsp.
struct CodeFrame {
    enum class Kind : uint8_t {
        /// It starts with pushes, `sub rsp`, a frame pointer set from rsp, and stores of registers; each is optional.
        prologue,
        /// The same, and no exception or `longjmp` may unwind it: one that tries ends the process.
        border,
        /// rbp points to the caller's rbp throughout, after any opening `push rbp; mov rbp, rsp`.
        frame_pointer,
    };

    uint32_t start = 0;
    uint32_t end = 0;
    Kind kind = Kind::prologue;
    uint8_t pushed_words = 0;  ///< Already below the return address at `start`.
};

#if defined(_WIN32)

/// The bytes that the tables take at the end of a block.
size_t unwind_data_size(std::span<const CodeFrame> frames);

/// Writes them through `writable`, which holds the finished code, and registers them. The frames are in order.
void register_unwind_data(std::byte* writable, const std::byte* executable, size_t block_size,
                          std::span<const CodeFrame> frames);

/// Does nothing if the block has none.
void forget_unwind_data(const std::byte* executable) noexcept;

#else

inline size_t unwind_data_size(std::span<const CodeFrame>) { return 0; }
inline void register_unwind_data(std::byte*, const std::byte*, size_t, std::span<const CodeFrame>) {}
inline void forget_unwind_data(const std::byte*) noexcept {}

#endif

}  // namespace kiln
