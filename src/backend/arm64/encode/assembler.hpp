#pragma once

#include <optional>

#include "backend/arm64/encode/encoder.hpp"
#include "backend/emit/constant_pool.hpp"
#include "code/code_memory.hpp"

namespace kiln::backend::arm64 {

/// Which kinds of reference take their long forms. Code is first emitted with none, and again if one was out of range.
struct Reach {
    bool far_bit_tests = false;  // beyond 32 KiB
    bool far_branches = false;   // conditional ones and constants, beyond 1 MiB
    bool far_calls = false;      // to other blocks of the code pool, beyond 128 MiB
};

/// `a->add(...)` appends one instruction through VIXL. The members take operands that no one instruction may reach.
class Assembler {
public:
    /// Movable code takes whatever may be an address from the constant pool.
    Assembler(Arena& arena, size_t expected_instructions, Reach reach, bool is_movable = false);

    Encoder::Into<uint32_t> operator->() {
        append(0);
        return {encoder_, words_.back()};
    }
    void append(uint32_t word) {
        words_.push_back(arena_, word);
        unpaired_.reset();
    }

    // operands.cpp
    /// A load or store that directly follows one of the neighbouring memory joins it in a pair.
    void load(Arg to, Arg memory, bool extends_sign = false);
    void store(Arg memory, Arg from);
    void compute_address(Arg to, Arg memory);
    void move_constant(Arg to, int64_t value);
    void load_bucket(Arg table, const void* key);
    /// Of integers. Either may be in memory, and `b` may be an immediate.
    void jump_if(ir::Condition condition, Arg a, Arg b, Label target);

    Label new_label() {
        bindings_.push_back(arena_, no_index);
        return {bindings_.size() - 1};
    }
    void bind(Label label) {
        bindings_[label.index] = words_.size();
        unpaired_.reset();
    }
    /// A label for a place that nothing jumps to.
    Label position() {
        bindings_.push_back(arena_, words_.size());
        return {bindings_.size() - 1};
    }
    Label here() {
        unpaired_.reset();
        return position();
    }
    void jump(Label target);
    /// `tested` and `bit` are for the conditions that test a register.
    void jump_if(Cc condition, Label target, Arg tested = no_arg, unsigned bit = 0);
    void call(Label target);
    /// These reach other blocks of the code pool. The jump may change `scratch`.
    void jump(const void* target);
    void call(const void* target);
    void align_loop(Label end);

    /// Pushes fp and lr at the bottom of `size` bytes, and points fp at them.
    void push_frame(int32_t size = 16);
    /// The stack pointer must equal fp.
    void pop_frame(int32_t size = 16);

    Arg constant(const void* bytes, uint8_t size) { return pool_.constant(bytes, size); }
    Arg table(std::span<const Label> labels) { return pool_.table(labels); }

    /// Publishes the code. Returns nothing if a reference was out of range; `reach` then says what is needed.
    std::optional<code::Block> finish();
    /// None unless the code is movable, and has no long form that depends on its place.
    std::optional<Relocations> relocations(const code::Block& finished) const;
    Reach reach() const { return reach_; }
    uint32_t offset_of(Label label) const { return bindings_[label.index] * 4; }
    uint32_t code_size() const { return words_.size() * 4; }

private:
    /// An instruction whose immediate depends on the final layout.
    struct Fixup {
        enum class Kind : uint8_t { label, external, data, data_page, data_in_page, bucket };

        Kind kind;
        uint32_t index;
        int64_t target;  // a label, an address, an offset into the data, or a key
    };

    struct Access {
        Arg value;
        Arg memory;
        bool is_load;
    };

    void refer_to(Fixup::Kind kind, int64_t target) { fixups_.push_back(arena_, {kind, words_.size() - 1, target}); }
    void branch(Cc condition, Arg tested, unsigned bit, int64_t distance);
    bool resolve(const Fixup& fixup, const std::byte* start, uint32_t data_start);

    // operands.cpp
    bool try_to_pair(const Access& access);
    a64::MemOperand within_reach(Arg memory);
    void add_constant(Arg to, Register base, int64_t value);
    void address_of_data(Arg to, int64_t offset);

    Arena& arena_;
    Reach reach_;
    bool is_movable_;
    Encoder encoder_;
    ArenaVector<uint32_t> words_;
    ArenaVector<uint32_t> bindings_;  // by label, the index of a word
    ArenaVector<Fixup> fixups_;
    ConstantPool pool_;
    std::optional<Access> unpaired_;  // the last instruction, if another could join it
};

}  // namespace kiln::backend::arm64
