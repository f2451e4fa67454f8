#include "importer/lowering.hpp"

#include <algorithm>

#include "importer/environment.hpp"
#include "ir/target.hpp"
#include "support/error.hpp"
#include "types/held_types.hpp"

namespace kiln::importer {

using ir::Access;
using types::ElementType;
using types::Type;

namespace {

constexpr size_t max_leaves = 16;
/// A small struct with more fields, such as `Guid`, is mostly copied and compared whole, so its leaves are words.
constexpr size_t most_small_leaves = 8;
/// A struct without fields is a block that a program copies.
constexpr uint32_t largest_vector_block = 64;

/// Flattens a struct into its leaves (scalar fields). Stops one past the limit, so that huge structs are cheap.
class LeafCollector {
public:
    void add_value(Type* type, uint32_t offset) {
        if (!type->is_struct()) return add({offset, access_of(type)});
        const ir::Layout& layout = *layout_of(type);
        if (layout.leaves.empty()) count_ = max_leaves + 1;
        for (ir::Leaf leaf : layout.leaves) add({offset + leaf.offset, leaf.access});
    }

    void add_fields(Type* type, uint32_t base) {
        uint32_t repeats = std::max(type->field_layout().inline_array_length, 1U);
        for (types::Field* field : type->instance_fields()) {
            Type* held = types::held_type(field);
            for (uint32_t i = 0; i < repeats && !is_full(); ++i) {
                add_value(held, base + field->offset() + i * held->size());
            }
        }
    }

    /// Covers every byte, in the widest pieces that fit.
    void add_bytes(const types::ValueLayout& bytes, uint32_t offset = 0) {
        while (offset < bytes.size && !is_full()) {
            uint32_t left = bytes.size - offset;
            Access access = left >= 8 ? Access::i64 : left >= 4 ? Access::i32 : left >= 2 ? Access::u16 : Access::u8;
            if (std::binary_search(bytes.references.begin(), bytes.references.end(), offset)) access = Access::ref;
            add({offset, access});
            offset += ir::size_of(access);
        }
    }

    void add(ir::Leaf leaf) {
        if (count_ < max_leaves) leaves_[count_] = leaf;
        if (!is_full()) ++count_;
    }

    size_t count() const { return count_; }

    std::span<const ir::Leaf> finish() {
        if (is_full()) return {};
        std::sort(leaves_, leaves_ + count_, [](ir::Leaf a, ir::Leaf b) { return a.offset < b.offset; });
        return {leaves_, count_};
    }

private:
    bool is_full() const { return count_ > max_leaves; }

    ir::Leaf leaves_[max_leaves]{};
    size_t count_ = 0;
};

/// Whether bytes outside the declared fields carry data, as in a fixed buffer or a union.
bool is_opaque(Type* type) {
    if ((type->flags() & metadata::type_flags::layout_mask) == metadata::type_flags::explicit_layout) {
        return type->field_layout().bytes.has_overlapping_fields || type->field_layout().bytes.has_padding;
    }
    if (!type->is_value_type()) return false;
    if (type->instance_fields().empty()) return true;
    return type->value_layout().has_padding && type->assembly()->image().class_layout_of(type->token());
}

const ir::Layout* make_struct_layout(Type* type) {
    const types::ValueLayout& bytes = type->value_layout();
    if (is_hardware_vector(type))
        return ir::layout_of(bytes.size == 8 ? Access::f64 : bytes.size == 16 ? Access::v128 : Access::v256);
    LeafCollector leaves;
    if (type->instance_fields().empty() && bytes.size % 16 == 0 && bytes.size <= largest_vector_block) {
        for (uint32_t offset = 0; offset < bytes.size; offset += 16) leaves.add({offset, Access::v128});
    } else if (is_opaque(type)) {
        leaves.add_bytes(bytes);
    } else {
        leaves.add_fields(type, 0);
        if (leaves.count() > most_small_leaves && bytes.size <= 3 * most_small_leaves) (leaves = {}).add_bytes(bytes);
    }
    types::Owner& memory = owner_of(type);
    return memory.keep(
        ir::Layout{bytes.size, bytes.alignment, !bytes.references.empty(), memory.copy(leaves.finish())});
}

}  // namespace

bool is_hardware_vector(Type* type) {
    return type->is_generic() &&
           (type->is_corelib("System.Runtime.Intrinsics", "Vector128`1") ||
            type->is_corelib("System.Runtime.Intrinsics", ir::target.has_neon ? "Vector64`1" : "Vector256`1") ||
            type->is_corelib("System.Numerics", "Vector`1"));
}

Access access_of(Type* type) {
    switch (type->storage()) {
    case ElementType::i1: return Access::i8;
    case ElementType::boolean:
    case ElementType::u1: return Access::u8;
    case ElementType::i2: return Access::i16;
    case ElementType::char_:
    case ElementType::u2: return Access::u16;
    case ElementType::i4:
    case ElementType::u4: return Access::i32;
    case ElementType::r4: return Access::f32;
    case ElementType::r8: return Access::f64;
    case ElementType::object: return Access::ref;
    default: return Access::i64;
    }
}

const ir::Layout* layout_of(Type* type) {
    if (!type->is_struct()) return ir::layout_of(access_of(type));
    auto& cache = type->upper().ir_layout;
    if (const ir::Layout* known = cache.load(std::memory_order_acquire)) return known;
    const ir::Layout* layout = make_struct_layout(type);
    cache.store(layout, std::memory_order_release);
    return layout;
}

const ir::Layout* object_layout_of(Type* type, Arena& arena) {
    LeafCollector leaves;
    if (type->is_value_type()) {
        leaves.add_value(type, types::Object::data_offset);
    } else {
        for (Type* level = type; level != nullptr; level = level->parent()) {
            if (is_opaque(level)) return nullptr;
            leaves.add_fields(level, 0);
        }
    }
    const ObjectShape& shape = type->shape();
    return arena.make<ir::Layout>(shape.fixed_size, 8U, shape.has_references(), arena.copy(leaves.finish()));
}

bool travels_in_registers(const ir::Layout& layout) {
    return !layout.leaves.empty() && layout.leaves.size() <= ir::max_results &&
           std::none_of(layout.leaves.begin(), layout.leaves.end(),
                        [](ir::Leaf leaf) { return ir::is_vector(ir::type_of(leaf.access)); });
}

const ir::Signature* lower(const types::Signature& signature, Arena& arena) {
    ArenaVector<ir::Type> parameters;
    ArenaVector<ir::Type> results;
    parameters.reserve(arena, static_cast<uint32_t>(signature.parameters.size()) + 4);
    auto add = [&](Type* type, ArenaVector<ir::Type>& list) {
        const ir::Layout& layout = *layout_of(type);
        if (!travels_in_registers(layout)) return parameters.push_back(arena, ir::Type::i64);
        for (ir::Leaf leaf : layout.leaves) list.push_back(arena, ir::type_of(leaf.access));
    };
    if (signature.has_this && !signature.explicit_this) parameters.push_back(arena, ir::Type::i64);
    for (Type* parameter : signature.parameters) add(parameter, parameters);
    if (!signature.result->is_void()) add(signature.result, results);
    return arena.make<ir::Signature>(parameters.span(), results.span());
}

}  // namespace kiln::importer
