#include "os/unwind_data.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <new>
#include <optional>
#include <unordered_map>
#include <vector>

#include "os/isolation.hpp"
#include "os/windows/system.hpp"
#include "support/bits.hpp"

// The format is that of "x64 exception handling" in Microsoft's documentation. A growable table is used because the
// kernel's profiler reads no other kind.

extern "C" EXCEPTION_DISPOSITION kiln_refuse_unwinding(EXCEPTION_RECORD*, void*, CONTEXT*, void*) {
    kiln::give_up("an exception or a longjmp tried to leave through managed code");
}

namespace kiln {

namespace {

constexpr unsigned rsp = 4, rbp = 5;
constexpr size_t most_slots = 48;
constexpr uint8_t jump_to_handler[] = {0xFF, 0x25, 0, 0, 0, 0};  // through the address that follows

size_t room_for(const CodeFrame& frame) {
    return sizeof(RUNTIME_FUNCTION) + (frame.kind == CodeFrame::Kind::frame_pointer ? 8 : 4 + 2 * most_slots + 20);
}

/// The unwind codes of a prologue, read from its instructions.
class Prologue {
public:
    Prologue(const uint8_t* code, const CodeFrame& frame) : code_(code + frame.start, code + frame.end) {
        if (frame.kind == CodeFrame::Kind::frame_pointer) {
            code_ = code_.first(std::min<size_t>(code_.size(), 4));
            while (take_instruction()) continue;
            if (frame_register_ == rbp && slots_.size() == 2) return;
            slots_ = {slot(0, set_frame_pointer, 0), slot(0, push, rbp)};
            frame_register_ = rbp;
            size_ = 0;
            return;
        }
        code_ = code_.first(std::min<size_t>(code_.size(), UINT8_MAX));
        if (frame.pushed_words != 0) add(allocate_small, frame.pushed_words - 1);
        while (slots_.size() + 3 <= most_slots && take_instruction()) continue;
    }

    bool is_empty() const { return slots_.empty(); }

    /// Returns the end of the UNWIND_INFO.
    std::byte* write(std::byte* out, uint8_t flags) const {
        const uint8_t header[] = {static_cast<uint8_t>(1 | flags << 3), static_cast<uint8_t>(size_),
                                  static_cast<uint8_t>(slots_.size()),
                                  static_cast<uint8_t>(frame_register_ | frame_offset_ / 16 << 4)};
        std::memcpy(out, header, sizeof header);
        std::memcpy(out + sizeof header, slots_.data(), 2 * slots_.size());
        return out + sizeof header + align_up(2 * slots_.size(), 4);
    }

private:
    enum Operation : uint8_t { push, allocate_large, allocate_small, set_frame_pointer, save, save_vector = 8 };

    static uint16_t slot(size_t end, Operation operation, size_t detail) { return end | operation << 8 | detail << 12; }

    /// The latest instruction comes first.
    void add(Operation operation, size_t detail, std::initializer_list<uint16_t> operands = {}) {
        size_ = next_;
        slots_.insert(slots_.begin(), operands);
        slots_.insert(slots_.begin(), slot(size_, operation, detail));
    }

    /// Past the end, an `int3`.
    uint8_t peek(size_t ahead = 0) const { return next_ + ahead < code_.size() ? code_[next_ + ahead] : 0xCC; }

    bool take(std::initializer_list<uint8_t> bytes) {
        size_t count = 0;
        for (const uint8_t byte : bytes) {
            if (peek(count++) != byte) return false;
        }
        next_ += count;
        return true;
    }

    std::optional<uint32_t> take_positive(size_t size) {
        if (next_ + size > code_.size() || (size != 0 && peek(size - 1) >= 0x80)) return std::nullopt;
        uint32_t value = 0;
        std::memcpy(&value, code_.data() + next_, size);
        next_ += size;
        return value;
    }

    /// Takes the operands `reg, [rsp + offset]`, and adds the low bits of the register to `reg`.
    std::optional<uint32_t> take_stack_operand(unsigned& reg) {
        const unsigned mode = peek() >> 6;
        if (mode == 3 || (peek() & 7) != rsp || peek(1) != 0x24) return std::nullopt;
        reg |= peek() >> 3 & 7;
        next_ += 2;
        return take_positive(mode == 2 ? 4 : mode);
    }

    bool take_allocation(size_t width) {
        const std::optional<uint32_t> bytes = take_positive(width);
        if (frame_register_ != 0 || !bytes || *bytes == 0 || *bytes % 8 != 0) return false;
        *bytes <= 128 ? add(allocate_small, *bytes / 8 - 1)
                      : add(allocate_large, 1, {static_cast<uint16_t>(*bytes), static_cast<uint16_t>(*bytes >> 16)});
        return has_allocated_ = true;
    }

    bool take_store(Operation operation, unsigned reg, uint32_t size) {
        const std::optional<uint32_t> offset = take_stack_operand(reg);
        if (!offset || *offset % size != 0 || *offset / size > UINT16_MAX) return false;
        // Before the allocation, a store fills the home space, and its offset would be out of date.
        if (has_allocated_) add(operation, reg, {static_cast<uint16_t>(*offset / size)});
        return true;
    }

    bool set_frame(unsigned reg, std::optional<uint32_t> offset) {
        if (frame_register_ != 0 || !offset || *offset % 16 != 0 || *offset > 240 || (pushed_ >> reg & 1) == 0 ||
            reg == 0)
            return false;
        frame_register_ = reg;
        frame_offset_ = *offset;
        add(set_frame_pointer, 0);
        return true;
    }

    bool take_instruction() {
        if (take({0xF3, 0x0F, 0x1E, 0xFA})) return true;  // endbr64
        if (take({0x48, 0x83, 0xEC})) return take_allocation(1);
        if (take({0x48, 0x81, 0xEC})) return take_allocation(4);
        if (take({0x48, 0x89, 0xE5}) || take({0x48, 0x8B, 0xEC})) return set_frame(rbp, 0);
        const uint8_t rex = (peek() & 0xF0) == 0x40 ? code_[next_++] : 0;
        unsigned reg = (rex & 4) << 1;
        if ((peek() & 0xF8) == 0x50 && !has_allocated_ && frame_register_ == 0) {
            reg = (code_[next_++] & 7) | (rex & 1) << 3;
            pushed_ |= 1U << reg;
            add(push, reg);
            return true;
        }
        if ((rex & 3) != 0) return false;
        if (take({0x0F, 0x11}) || take({0x0F, 0x29})) return take_store(save_vector, reg, 16);  // movups, movaps
        if (take({0xC5, 0xF8, 0x11}) || take({0xC5, 0xF8, 0x29})) return take_store(save_vector, 0, 16);
        if (take({0xC5, 0x78, 0x11}) || take({0xC5, 0x78, 0x29})) return take_store(save_vector, 8, 16);
        if ((rex & 8) == 0) return false;
        if (take({0x89})) return take_store(save, reg, 8);
        if (!take({0x8D})) return false;
        const std::optional<uint32_t> offset = take_stack_operand(reg);
        return set_frame(reg, offset);
    }

    std::span<const uint8_t> code_;
    size_t next_ = 0;
    size_t size_ = 0;
    std::vector<uint16_t> slots_;
    unsigned pushed_ = 0;
    bool has_allocated_ = false;
    unsigned frame_register_ = 0;
    uint32_t frame_offset_ = 0;
};

struct Tables {
    static Tables& instance() {
        static Tables& tables = *new Tables;  // blocks may be released by static destructors
        return tables;
    }

    std::mutex mutex;
    std::unordered_map<const std::byte*, void*> by_block;
};

}  // namespace

size_t unwind_data_size(std::span<const CodeFrame> frames) {
    size_t size = frames.empty() ? 0 : alignof(RUNTIME_FUNCTION) - 1;
    for (const CodeFrame& frame : frames) size += room_for(frame);
    return size;
}

void register_unwind_data(std::byte* writable, const std::byte* executable, size_t block_size,
                          std::span<const CodeFrame> frames) {
    const size_t start = align_up(block_size - unwind_data_size(frames), alignof(RUNTIME_FUNCTION));
    auto* functions = reinterpret_cast<RUNTIME_FUNCTION*>(writable + start);
    auto* out = reinterpret_cast<std::byte*>(functions + frames.size());
    const auto append = [&](const auto& value) {
        out = std::copy_n(reinterpret_cast<const std::byte*>(&value), sizeof value, out);
    };
    DWORD count = 0;
    for (const CodeFrame& frame : frames) {
        const Prologue prologue(reinterpret_cast<const uint8_t*>(writable), frame);
        if (prologue.is_empty() || frame.start == frame.end) continue;
        functions[count++] = {frame.start, frame.end, static_cast<DWORD>(out - writable)};
        const bool is_border = frame.kind == CodeFrame::Kind::border;
        out = prologue.write(out, is_border ? UNW_FLAG_UHANDLER : 0);
        if (!is_border) continue;
        append(static_cast<DWORD>(out + sizeof(DWORD) - writable));
        append(jump_to_handler);
        append(&kiln_refuse_unwinding);
        append(uint16_t{0});
    }
    if (count == 0) return;

    Tables& tables = Tables::instance();
    const std::lock_guard lock(tables.mutex);
    void*& table = tables.by_block[executable];
    const auto base = reinterpret_cast<ULONG_PTR>(executable);
    if (RtlAddGrowableFunctionTable(&table, reinterpret_cast<RUNTIME_FUNCTION*>(base + start), count, count, base,
                                    base + block_size) != 0) {
        tables.by_block.erase(executable);
        throw std::bad_alloc();
    }
}

void forget_unwind_data(const std::byte* executable) noexcept {
    Tables& tables = Tables::instance();
    const std::lock_guard lock(tables.mutex);
    if (const auto entry = tables.by_block.extract(executable)) RtlDeleteGrowableFunctionTable(entry.mapped());
}

}  // namespace kiln
