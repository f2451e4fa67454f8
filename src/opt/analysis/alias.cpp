#include "opt/analysis/alias.hpp"

namespace kiln::opt {

namespace {

// Memory is hashed into 32 places. Each place has two alias classes: one for references, and one for other data.
using Places = uint32_t;

struct PlaceRange {
    unsigned first;
    unsigned count;

    constexpr Places all() const { return ((1U << count) - 1) << first; }
    constexpr Places at(uint64_t index) const { return 1U << (first + index % count); }

    /// One place for every four bytes, wrapping round.
    constexpr Places covering(int64_t offset, uint32_t size) const {
        if (size >= 4 * count) return all();
        Places places = 0;
        auto start = static_cast<uint64_t>(offset);
        for (uint64_t word = start / 4; word <= (start + size - 1) / 4; ++word) places |= at(word);
        return places;
    }
};

constexpr PlaceRange field_places{0, 21}, element_places{21, 1}, static_places{22, 7}, frame_places{29, 3};

enum class Content : uint8_t { plain, references, either };

Value root_of(const Function& function, Value address) {
    for (int depth = 0; depth < 4 && function[address].op == Op::add; ++depth) address = function[address].a();
    return address;
}

bool is_in_frame(const Inst& root) { return root.op == Op::slot || root.op == Op::stack_allocate; }

/// Whether this function allocated the memory, so that it cannot alias that of a different allocation.
bool is_fresh(const Inst& root) {
    return is_in_frame(root) || root.op == Op::allocate || root.op == Op::allocate_array;
}

Location locate(const Function& function, const Inst& inst, int64_t offset, uint32_t size, Content content) {
    auto [base, bytes] = split_offset(function, inst.a(), offset);
    Location location{.offset = bytes, .size = size, .base = base, .root = root_of(function, base)};
    const Inst& root = function[location.root];
    if (function.is_constant(base)) {
        location.offset = static_cast<int64_t>(static_cast<uint64_t>(bytes) + function[base].imm);
        location.base = no_value;
    }
    Places places = UINT32_MAX;
    if (is_in_frame(root)) {
        places = frame_places.at(location.root);
    } else if (inst.space == Space::field && location.root == base) {
        places = field_places.covering(bytes, size);
        location.is_field = location.base != no_value;
    } else if (inst.space == Space::element) {
        places = element_places.all();
    } else if (inst.space == Space::statics && location.base == no_value) {
        places = static_places.covering(location.offset, size);
    }
    if (content != Content::references) location.classes |= places;
    if (content != Content::plain) location.classes |= Classes{places} << 32;
    return location;
}

}  // namespace

Location location_read_by(const Function& function, const Inst& load) {
    bool is_typed = load.space != Space::unknown && load.access() != Access::i64;
    Content content = load.access() == Access::ref ? Content::references : is_typed ? Content::plain : Content::either;
    return locate(function, load, load.imm, size_of(load.access()), content);
}

Location location_written_by(const Function& function, const Inst& inst) {
    if (inst.op == Op::copy || inst.op == Op::zero) {
        return inst.layout().size == 0 ? Location{} : locate(function, inst, 0, inst.layout().size, Content::either);
    }
    if (inst.op != Op::store) return {.classes = may_write(inst) ? all_memory : 0};
    // The class library clears and moves references as untyped words and vectors, but never in smaller pieces.
    Access access = inst.access();
    bool is_untyped = inst.space == Space::unknown && (access == Access::i64 || is_vector(type_of(access)));
    Content content = access == Access::ref ? Content::references : is_untyped ? Content::either : Content::plain;
    return locate(function, inst, inst.imm, size_of(access), content);
}

bool may_overlap(const Function& function, const Location& written, const Location& read) {
    bool shares_class = (written.classes & read.classes) != 0;
    if (written.size == 0) return shares_class;
    auto distance = static_cast<uint64_t>(read.offset) - static_cast<uint64_t>(written.offset);
    bool offsets_overlap = distance < written.size || -distance < read.size;
    if (written.base == read.base) return offsets_overlap;
    if (!shares_class || (written.is_field && read.is_field && !offsets_overlap)) return false;
    const Inst& a = function[written.root];
    const Inst& b = function[read.root];
    auto is_apart = [](const Inst& fresh, const Inst& other, const Location& at) {
        // A parameter cannot point to fresh memory. But in `parameter + x` the parameter may be the index, and x the
        // pointer.
        return is_fresh(fresh) && (is_fresh(other) || (other.op == Op::param && at.base == at.root));
    };
    return written.root == read.root || !(is_apart(a, b, read) || is_apart(b, a, written));
}

Classes classes_written_in(const Function& function, BlockId block) {
    Classes classes = 0;
    for (Value value : function.blocks[block].insts) {
        if (!may_write(function[value])) continue;
        classes |= location_written_by(function, function[value]).classes;
        if (classes == all_memory) break;
    }
    return classes;
}

}  // namespace kiln::opt
