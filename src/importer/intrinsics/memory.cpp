// Intrinsics for `Unsafe`, atomics, spans and blocks of memory.

#include <atomic>
#include <cstring>

#include "importer/intrinsics/intrinsics.hpp"
#include "importer/merge.hpp"
#include "importer/numeric.hpp"
#include "importer/object_model.hpp"
#include "ir/alignment.hpp"
#include "ir/edit.hpp"
#include "ir/target.hpp"
#include "os/arm_features.hpp"
#include "os/clear_stack.hpp"

namespace kiln::importer {

namespace {

/// A `localloc` of a constant size up to this becomes a slot.
constexpr int64_t largest_slot_allocation = 1024;

Value address_argument(Emitter& e, Call& call, size_t index) { return e.coerce(call.arguments[index], Kind::native); }

/// Reinterprets an address as the method's return type. Its alias class is dropped, since the new type may cover more.
bool same_address(Emitter& e, Call& call) {
    return give(call, {.kind = kind_of(call.result_type()),
                       .value = address_argument(e, call, 0),
                       .non_null = call.arguments[0].non_null});
}

bool reinterpret(Emitter& e, Call& call) {
    if (call.result_type()->is_byref()) return same_address(e, call);
    Item object = e.realize(call.arguments[0]);
    if (!object.exact) object.type = call.result_type();
    if (e.optimizing()) ir::mark_unchecked_cast(e);
    return give(call, object);
}

template <Op op, bool in_elements>
bool move_address(Emitter& e, Call& call) {
    Value distance = e.coerce(call.arguments[1], Kind::native);
    if (in_elements) distance = e.binary(Op::mul, distance, e.i64(call.type_argument()->size()));
    same_address(e, call);
    call.result.value = e.binary(op, call.result.value, distance);
    return true;
}

template <Condition condition>
bool compare_addresses(Emitter& e, Call& call) {
    return give(call, e.boolean(e.compare(condition, address_argument(e, call, 0), address_argument(e, call, 1))));
}

bool byte_offset(Emitter& e, Call& call) {
    return give(call, native_item(e.binary(Op::sub, address_argument(e, call, 1), address_argument(e, call, 0))));
}

Place unaliased(Emitter& e, Item& address) { return {e.dereference(address).base}; }

bool read_value(Emitter& e, Call& call) {
    Item value = e.read(call.type_argument(), unaliased(e, call.arguments[0]));
    e.own(value);  // the destination may overlap the source
    return give(call, value);
}

bool write_value(Emitter& e, Call& call) {
    e.write(call.type_argument(), unaliased(e, call.arguments[0]), call.arguments[1]);
    return true;
}

bool copy_value(Emitter& e, Call& call) {
    Item value = e.read(call.type_argument(), unaliased(e, call.arguments[1]));
    e.write(call.type_argument(), unaliased(e, call.arguments[0]), value);
    return true;
}

bool bit_cast(Emitter& e, Call& call) {
    Type* from = call.type_argument(0);
    Type* to = call.type_argument(1);
    if (!from->is_value_type() || !to->is_value_type() || from->is_nullable() || to->is_nullable()) return false;
    if (from->size() != to->size()) return false;
    if (from == to) return give(call, call.arguments[0]);
    if (from->is_struct() || to->is_struct()) {
        if (from->value_layout().has_padding || to->value_layout().has_padding) return false;
        Value slot = e.temporary(from);
        e.write(from, {slot}, call.arguments[0]);
        return give(call, e.read(to, {slot}));
    }
    Value value = e.coerce(call.arguments[0], from).value;
    ir::Type type = ir::type_of(access_of(to));
    return give(call, e.item_of(to, type == e.type_of(value) ? e.narrow(value, access_of(to))
                                                             : e.emit(Op::bitcast, type, value)));
}

template <void (*operation)(Emitter&, Item, Item, Item)>
bool block(Emitter& e, Call& call) {
    operation(e, call.arguments[0], call.arguments[1], call.arguments[2]);
    return true;
}

bool nothing(Emitter& /*e*/, Call& /*call*/) { return true; }

constexpr Intrinsic unsafe_methods[] = {
    {"As", reinterpret},
    {"Add", move_address<Op::add, true>},
    {"AddByteOffset", move_address<Op::add, false>},
    {"Subtract", move_address<Op::sub, true>},
    {"SubtractByteOffset", move_address<Op::sub, false>},
    {"AsRef", same_address},
    {"AsPointer", same_address},
    {"ByteOffset", byte_offset},
    {"AreSame", compare_addresses<Condition::eq>},
    {"IsAddressGreaterThan", compare_addresses<Condition::ugt>},
    {"IsAddressGreaterThanOrEqualTo", compare_addresses<Condition::uge>},
    {"IsAddressLessThan", compare_addresses<Condition::ult>},
    {"IsAddressLessThanOrEqualTo", compare_addresses<Condition::ule>},
    {"Read", read_value},
    {"ReadUnaligned", read_value},
    {"Write", write_value},
    {"WriteUnaligned", write_value},
    {"Copy", copy_value},
    {"BitCast", bit_cast},
    {"CopyBlock", block<copy_block>},
    {"CopyBlockUnaligned", block<copy_block>},
    {"InitBlock", block<fill_block>},
    {"InitBlockUnaligned", block<fill_block>},
    {"SkipInit", nothing},
    {"NullRef",
     [](Emitter& e, Call& call) {
         return give(call, {Kind::byref, e.i64(0)});
     }},
    {"IsNullRef",
     [](Emitter& e, Call& call) { return give(call, e.boolean(e.is_zero(address_argument(e, call, 0)))); }},
    {"SizeOf",
     [](Emitter& e, Call& call) {
         return give(call, int32_item(e.i32(static_cast<int32_t>(call.type_argument()->size()))));
     }},
    {"Unbox",
     [](Emitter& e, Call& call) {
         return give(call, address_item(e.address_of(unbox(e, call.type_argument(), call.arguments[0]))));
     }},
};

/// What the first parameter, a byref, points to.
Type* location_type(const Call& call) { return call.method->signature().parameters[0]->element(); }

/// Throws `DataMisalignedException` where an atomic operation would fault. .NET does so from its signal handler.
void check_alignment(Emitter& e, Place place, Access access) {
    if (!ir::target.atomics_need_alignment) return;
    if (ir::is_known_aligned(e.function, place.base, place.offset, place.space, access)) return;
    const Value last = e.i64(ir::size_of(access) - 1);
    const Value excess =
        arm_features().misaligned_atomics
            ? e.binary(Op::bit_and, e.binary(Op::bit_xor, place.base, e.binary(Op::add, place.base, last)), e.i64(16))
            : e.binary(Op::bit_and, place.base, last);
    e.trap_if(e.is_non_zero(excess), ir::Trap::misaligned);
}

template <Op op>
bool atomic(Emitter& e, Call& call) {
    Type* type = location_type(call);
    if (type->is_struct() || ir::is_float(ir::type_of(access_of(type)))) return false;
    Access access = access_of(type);
    Value value = e.coerce(call.arguments[1], type).value;
    Value expected = call.arguments.size() > 2 ? e.coerce(call.arguments[2], type).value : ir::no_value;
    const Place place = e.dereference(call.arguments[0]);
    check_alignment(e, place, access);
    Value old = e.emit(op, ir::type_of(access), place.base, value, expected, 0, static_cast<uint8_t>(access));
    return give(call, e.item_of(type, e.narrow(old, access)));
}

template <bool is_full>
bool fence(Emitter& e, Call& /*call*/) {
    e.emit(Op::fence, ir::Type::none, ir::no_value, ir::no_value, ir::no_value, 0, is_full ? 1 : 0);
    return true;
}

constexpr Intrinsic interlocked_methods[] = {
    {"CompareExchange", atomic<Op::atomic_compare_exchange>},
    {"Exchange", atomic<Op::atomic_exchange>},
    {"ExchangeAdd", atomic<Op::atomic_add>},
    {"MemoryBarrier", fence<true>},
};

Place volatile_place(Emitter& e, Call& call) {
    Place place = e.dereference(call.arguments[0]);
    place.is_volatile = true;
    return place;
}

constexpr Intrinsic volatile_methods[] = {
    {"Read", [](Emitter& e, Call& call) { return give(call, e.read(location_type(call), volatile_place(e, call))); }},
    {"Write",
     [](Emitter& e, Call& call) {
         e.write(location_type(call), volatile_place(e, call), e.realize(call.arguments[1]));
         return true;
     }},
    {"ReadBarrier", fence<false>},
    {"WriteBarrier", fence<false>},
};

Value span_length(Emitter& e, Place span) { return e.load(Access::i32, span.base, 8, span.space); }

bool span_item(Emitter& e, Call& call) {
    Place span = e.dereference(call.arguments[0]);
    uint32_t element_size = call.method->owner()->arguments()[0]->size();
    Value distance = checked_distance(e, call.arguments[1], span_length(e, span), element_size);
    return give(call, address_item(e.binary(Op::add, e.load(Access::i64, span.base, 0, span.space), distance)));
}

constexpr Intrinsic span_methods[] = {
    {"get_Item", span_item},
    {"get_Length",
     [](Emitter& e, Call& call) { return give(call, int32_item(span_length(e, e.dereference(call.arguments[0])))); }},
};

bool clear_block(Emitter& e, Call& call) {
    fill_block(e, call.arguments[0], int32_item(e.i32(0)), call.arguments[1]);
    return true;
}

/// The C library's routines use the widest vectors that the processor has, and need no null check on each piece.
constexpr Intrinsic span_helpers_methods[] = {{"Memmove", block<copy_block>}, {"ClearWithoutReferences", clear_block}};

bool array_data(Emitter& e, Call& call) {
    if (!call.method->is_generic()) return false;
    return give(call, address_item(e.offset(e.dereference(call.arguments[0]).base, types::Array::elements_offset)));
}

constexpr Intrinsic memory_marshal_methods[] = {{"GetArrayDataReference", array_data}};

/// The field that a handle is known to stand for, if its bytes are in the image.
Field* mapped_field(Emitter& e, const Item& handle) {
    if (handle.deferred != Deferred::field_handle) return nullptr;
    auto* field = e.pointer_in<Field>(handle.value, ir::Symbol::none);
    return field->has_rva() ? field : nullptr;
}

bool initialize_array(Emitter& e, Call& call) {
    Item& array = call.arguments[0];
    Field* field = mapped_field(e, call.arguments[1]);
    if (field == nullptr || !array.exact || !array.type->is_array()) return false;
    Type* element = array.type->element();
    if (!element->is_primitive() && !element->is_enum()) return false;
    metadata::Bytes data = field->rva_data();
    Value size = e.binary(Op::mul, e.emit(Op::zext32, ir::Type::i64, length_of(e, array)), e.i64(element->size()));
    e.divert(e.compare(Condition::ugt, size, e.i64(static_cast<int64_t>(data.size()))), never, [&] {
        // Call the method's real CIL, which throws the right exception.
        emit_call(e, e.method_constant(call.method), call.method->signature(), call.arguments, false);
        e.unreachable();
        e.suspend();
    });
    copy_block(e, address_item(e.offset(array.value, array.type->shape().elements_offset)),
               address_item(e.address(data.data(), ir::Symbol::static_data)), native_item(size));
    return true;
}

bool create_span(Emitter& e, Call& call) {
    Field* field = mapped_field(e, call.arguments[0]);
    if (field == nullptr || call.type_argument()->contains_references()) return false;
    metadata::Bytes data = field->rva_data();
    const Value leaves[] = {e.address(data.data(), ir::Symbol::static_data),
                            e.i32(static_cast<int32_t>(data.size() / call.type_argument()->size()))};
    return give(call, e.assemble(call.result_type(), leaves));
}

constexpr Intrinsic runtime_helpers_methods[] = {{"InitializeArray", initialize_array}, {"CreateSpan", create_span}};

bool keep_alive(Emitter& e, Call& call) {
    e.emit(Op::keep_alive, ir::Type::none, e.value(call.arguments[0]));
    return true;
}

/// A poll would put the scratch registers back on the stack, so they are zeroed too.
#if __has_cpp_attribute(gnu::zero_call_used_regs)
[[gnu::zero_call_used_regs("all")]]
#endif
void wipe_stack_and_registers() {
    clear_stack<4096>();
    std::atomic_signal_fence(std::memory_order_seq_cst);  // or that would be a tail call
}

/// Wipes the stack that the call's frames will take, whose unused words would otherwise keep alive what the caller has
/// just looked at, such as the target of a weak reference. The call itself is made as usual.
bool before_scan(Emitter& e, Call& /*call*/) {
    e.call_function(Op::call_leaf, reinterpret_cast<const void*>(&wipe_stack_and_registers), {});
    return false;
}

constexpr Intrinsic gc_methods[] = {{"KeepAlive", keep_alive}, {"Collect", before_scan}};
/// An idle thread of the pool waits here.
constexpr Intrinsic semaphore_methods[] = {{"Wait", before_scan}};
constexpr Intrinsic thread_methods[] = {{"FastPollGC", nothing}};

constexpr IntrinsicType table[] = {
    {"System.Runtime.CompilerServices", "Unsafe", unsafe_methods},
    {"System.Runtime.CompilerServices", "RuntimeHelpers", runtime_helpers_methods},
    {"System.Runtime.InteropServices", "MemoryMarshal", memory_marshal_methods},
    {"System.Threading", "Interlocked", interlocked_methods},
    {"System.Threading", "Volatile", volatile_methods},
    {"System.Threading", "Thread", thread_methods},
    {"System.Threading", "LowLevelLifoSemaphore", semaphore_methods},
    {"System", "Span`1", span_methods},
    {"System", "ReadOnlySpan`1", span_methods},
    {"System", "SpanHelpers", span_helpers_methods},
    {"System", "GC", gc_methods},
};

/// A block of a constant size up to this is copied or filled without a call.
constexpr int64_t largest_inline_block = 64;

/// The size, if the block is such a one.
std::optional<uint32_t> inline_size(Emitter& e, Item size) {
    const std::optional<int64_t> bytes = e.constant_of(convert(e, size, {Kind::native, 64, false}).value);
    if (!e.optimizing() || !bytes || *bytes <= 0 || *bytes > largest_inline_block) return std::nullopt;
    return static_cast<uint32_t>(*bytes);
}

/// Covers a block with pieces of one size, of which the last may overlap the one before.
template <class Visit>
void for_each_piece(uint32_t size, Access widest, const Visit& visit) {
    Access access = widest;
    for (const Access narrower : {Access::i64, Access::i32, Access::u16, Access::u8}) {
        if (ir::size_of(access) > size) access = narrower;
    }
    const uint32_t step = ir::size_of(access);
    for (uint32_t offset = 0; offset < size; offset += step) visit(access, std::min(offset, size - step));
}

/// Calls a block copy or fill. The addresses are checked for null only if the size is not zero.
template <class Function>
void call_on_block(Emitter& e, Function* function, Item to, Value source, Item* from, Item size) {
    Value bytes = convert(e, size, {Kind::native, 64, false}).value;
    when(e, e.is_non_zero(bytes), mostly, [&] {
        if (from != nullptr) e.dereference(*from);
        const Value arguments[] = {e.dereference(to).base, source, bytes};
        e.call_function(Op::call_leaf, reinterpret_cast<const void*>(function), arguments);
    });
}

}  // namespace

std::span<const IntrinsicType> memory_intrinsics() { return table; }

void copy_block(Emitter& e, Item to, Item from, Item size) {
    const std::optional<uint32_t> bytes = inline_size(e, size);
    if (!bytes) return call_on_block(e, &::memmove, to, e.coerce(from, Kind::native), &from, size);
    const Value source = e.dereference(from).base, target = e.dereference(to).base;
    // All are loaded first, since the blocks may overlap.
    ArenaVector<Value> pieces;
    for_each_piece(*bytes, Access::v128, [&](Access access, uint32_t offset) {
        pieces.push_back(e.arena(), e.load(access, source, offset));
    });
    const Value* next = pieces.begin();
    for_each_piece(*bytes, Access::v128,
                   [&](Access access, uint32_t offset) { e.store(access, target, offset, *next++); });
}

void fill_block(Emitter& e, Item to, Item byte, Item size) {
    const Value filler = e.coerce(byte, Kind::i32);
    const std::optional<uint32_t> bytes = inline_size(e, size);
    if (!bytes) return call_on_block(e, &::memset, to, filler, nullptr, size);
    const Value target = e.dereference(to).base;
    const Value word = e.binary(Op::mul, e.emit(Op::zext32, ir::Type::i64, e.narrow(filler, Access::u8)),
                                e.i64(0x0101'0101'0101'0101));
    const std::optional<int64_t> known = e.constant_of(word);
    const int64_t pattern[] = {known.value_or(0), known.value_or(0)};
    for_each_piece(*bytes, known ? Access::v128 : Access::i64, [&](Access access, uint32_t offset) {
        const Value value = access == Access::v128  ? e.function.vector_constant(ir::Type::v128, pattern)
                            : access == Access::i64 ? word
                                                    : e.emit(Op::truncate, ir::Type::i32, word);
        e.store(access, target, offset, value);
    });
}

Value allocate_on_stack(Emitter& e, Value size, bool zeroed, bool in_loop) {
    std::optional<int64_t> known = e.constant_of(size);
    if (in_loop || !known || *known <= 0 || *known > largest_slot_allocation) {
        return e.emit(Op::stack_allocate, ir::Type::i64, size, ir::no_value, ir::no_value, 0, zeroed ? 1 : 0);
    }
    Value slot = e.temporary_bytes(align_up(static_cast<uint32_t>(*known), 16));
    if (zeroed) e.zero(slot, e.function.slots[e.function[slot].imm].layout);
    return slot;
}

}  // namespace kiln::importer
