// Escape analysis. An object that is only loaded from, stored to and compared moves to a frame slot, which `promote`
// can then split into scalars. An object that reaches a phi counts as escaping, so in a loop each instance is dead
// before the next is allocated, and one slot serves for all.

#include <algorithm>

#include "opt/passes.hpp"
#include "types/object.hpp"

namespace kiln::opt {

namespace {

constexpr int64_t largest_object = 256;
constexpr int64_t frame_budget = 4096;

class EscapeAnalysis : Builder {
public:
    explicit EscapeAnalysis(Context& context) : Builder(context.function), context_(context) {}

    bool run() {
        for (BlockId at : context_.blocks()) {
            for (Value value : function.blocks[at].insts) visit(value);
        }
        if (allocations_.empty()) return false;
        for (BlockId at : context_.blocks()) {
            for (Value phi : phis_of(function, at)) {
                for (Value input : function.operands(phi)) escape(input);
            }
        }
        bool any = false;
        for (Value allocation : allocations_) {
            if (origin(allocation) == no_value) continue;
            if (move_to_frame(allocation))
                any = true;
            else
                escape(allocation);
        }
        if (!any) return false;
        for (Value access : accesses_) {
            if (origin(function[access].a()) != no_value) function[access].space = Space::unknown;
        }
        resolve_all(context_);
        return true;
    }

private:
    /// The allocation that an address points into, unless that has escaped.
    Value origin(Value address) const {
        Value allocation = address < origins_.size() ? origins_[address] : no_value;
        return allocation != no_value ? origins_[allocation] : no_value;
    }

    void escape(Value address) {
        if (Value allocation = origin(address)) origins_[allocation] = no_value;
    }

    bool is_in_header(const Inst& access) const {
        auto [base, bytes] = split_offset(function, access.a(), has_any(access.op, access_op) ? access.imm : 0);
        if (function[base].op == Op::allocate_array) return bytes < types::Array::elements_offset;
        return function[base].op == Op::allocate && bytes < types::Object::data_offset;
    }

    void visit(Value value) {
        const Inst& inst = function[value];
        if (inst.op == Op::allocate || (inst.op == Op::allocate_array && function.is_constant(inst.b()))) {
            if (origins_.empty()) origins_ = function.arena.array<Value>(function.insts.size());
            origins_[value] = value;
            allocations_.push_back(function.arena, value);
        }
        if (origins_.empty()) return;
        switch (inst.op) {
        case Op::add: origins_[value] = origin(inst.a()); return escape(inst.b());
        case Op::store: escape(inst.b()); [[fallthrough]];
        case Op::load:
        case Op::copy:
        case Op::zero:
            if (is_invariant(inst.space) || is_in_header(inst)) escape(inst.a());
            if (origin(inst.a()) != no_value) accesses_.push_back(function.arena, value);
            return;
        case Op::check_null:
        case Op::check_address:
        case Op::compare: return;
        default:
            for (Value operand : function.operands(value)) escape(operand);
        }
    }

    /// The leaves of an array are its elements, if every access agrees on what those are.
    const Layout* array_layout(Value array) {
        int64_t length = function[function[array].b()].imm, stride = function[array].imm;
        if (length < 0 || length > largest_object || length * stride > largest_object) return nullptr;
        auto size = static_cast<uint32_t>(align_up(types::Array::elements_offset + length * stride, 8));
        Layout* layout = function.arena.make<Layout>(size, 8U, false);
        std::optional<Access> element;
        for (Value value : accesses_) {
            const Inst& inst = function[value];
            if (origin(inst.a()) != array) continue;
            if ((inst.op != Op::load && inst.op != Op::store) || size_of(inst.access()) != stride) return layout;
            element = inst.access();
        }
        if (!element) return layout;
        std::span<Leaf> leaves = function.arena.array<Leaf>(length);
        for (int64_t i = 0; i < length; ++i) {
            leaves[i] = {static_cast<uint32_t>(types::Array::elements_offset + i * stride), *element};
        }
        layout->leaves = leaves;
        return layout;
    }

    const Layout* layout_for(Value allocation) {
        const Inst& inst = function[allocation];
        if (inst.op == Op::allocate_array) return array_layout(allocation);
        Oracle* oracle = context_.options.oracle;
        if (!oracle || inst.imm > largest_object) return nullptr;
        return oracle->object_layout(reinterpret_cast<void*>(function[inst.a()].imm));
    }

    bool move_to_frame(Value allocation) {
        const Layout* layout = layout_for(allocation);
        if (!layout || (used_ += layout->size) > frame_budget) return false;
        Value slot = function.add_slot(layout);
        Inst zero = function[allocation];
        zero = {.op = Op::zero, .operands = {slot}, .site = zero.site, .block = zero.block};
        zero.imm = reinterpret_cast<int64_t>(layout);
        ArenaVector<Value>& insts = function.blocks[zero.block].insts;
        *std::find(insts.begin(), insts.end(), allocation) = function.add(zero);
        replace(function, allocation, slot);
        return true;
    }

    Context& context_;
    std::span<Value> origins_;  // by address: its allocation. That of an allocation is none once it escapes
    ArenaVector<Value> allocations_;
    ArenaVector<Value> accesses_;
    int64_t used_ = 0;
};

}  // namespace

void move_objects_to_frame(Context& context) {
    context.needs_follow_up = has_allocations(context.function) && EscapeAnalysis(context).run();
}

}  // namespace kiln::opt
