#pragma once

// The only place that includes Xbyak. It is slow to compile: include this from as few sources as possible.

#ifndef NDEBUG  // keeps Xbyak from including <iostream>, whose initialiser would run at every start
#define NDEBUG
#define KILN_RESTORE_ASSERTIONS
#endif
#define XBYAK_NO_OP_NAMES
#define XBYAK_DONT_USE_MMAP_ALLOCATOR
#include <xbyak/xbyak.h>
#ifdef KILN_RESTORE_ASSERTIONS
#undef KILN_RESTORE_ASSERTIONS
#undef NDEBUG
#endif

#include <algorithm>
#include <cstring>
#include <new>

#include "code/code_memory.hpp"

namespace kiln::code {

/// Xbyak over a growing heap buffer that is never executable. `finish` copies the code into the pool, so it must be
/// position-independent: refer to labels by jumps and `rip`, and to anything else through a register.
/// Xbyak does not check operand sizes: it takes `mov(rax, ecx)` silently.
class X64Emitter : public Xbyak::CodeGenerator {
public:
    explicit X64Emitter(size_t expected_size = 512) : CodeGenerator(expected_size, Xbyak::AutoGrow, &heap()) {}

    /// Resolves the labels, and publishes the code in a block that the caller releases.
    Block finish(std::span<const CodeFrame> frames = {}) {
        ready();
        Block block = allocate(getSize() + unwind_data_size(frames));
        std::memcpy(block.writable, getCode(), getSize());
        std::memset(block.writable + getSize(), 0xCC, block.size - getSize());
        publish(block, frames);
        return block;
    }

private:
    /// Aligned like a block, because Xbyak's `align` looks at the buffer's address.
    struct HeapAllocator : Xbyak::Allocator {
        uint8_t* alloc(size_t size) override {
            return static_cast<uint8_t*>(operator new (size, std::align_val_t{64}));
        }
        void free(uint8_t* buffer) override { operator delete (buffer, std::align_val_t{64}); }
        bool useProtect() const override { return false; }
    };

    static HeapAllocator& heap() {
        static HeapAllocator& allocator = *new HeapAllocator;  // threads may be compiling while the process exits
        return allocator;
    }
};

}  // namespace kiln::code
