#include "importer/emitter.hpp"

#include <algorithm>

#include "cil/decoder.hpp"
#include "importer/object_model.hpp"
#include "support/error.hpp"
#include "types/casting.hpp"

namespace kiln::importer {

using types::ElementType;

Kind kind_of(Type* type) {
    switch (type->storage()) {
    case ElementType::void_: return Kind::none;
    case ElementType::i8:
    case ElementType::u8: return Kind::i64;
    case ElementType::i:
    case ElementType::u: return Kind::native;
    case ElementType::r4: return Kind::f32;
    case ElementType::r8: return Kind::f64;
    case ElementType::object: return Kind::object;
    case ElementType::byref: return Kind::byref;
    case ElementType::value_type: return Kind::structure;
    default: return Kind::i32;
    }
}

Emitter::Emitter(ir::Function& target, Environment& runtime, const Request& wanted, Widenings& learnt)
    : Builder(target),
      environment(runtime),
      loader(runtime.loader()),
      request(wanted),
      widenings(learnt),
      limbo_(target.add_block()) {}

void Emitter::invalid(std::string_view cause) const { throw cil::InvalidProgram(scope->il_offset, cause); }

void Emitter::fail_too_large() const {
    invalid(fmt::format("the method is too large: translating it takes more than {} MiB", max_memory >> 20));
}

std::optional<int64_t> Emitter::constant_of(Value value) const {
    return function.is_constant(value) ? std::optional(function[value].imm) : std::nullopt;
}

Item Emitter::object_constant(types::Object* object) {
    return object == nullptr ? null() : new_object_item(address(object, ir::Symbol::object), object->type);
}

Item Emitter::item_of(Type* type, Value value) {
    Kind kind = kind_of(type);
    bool informative = kind == Kind::object || kind == Kind::structure || kind == Kind::i32;
    return {kind, value, informative ? type : nullptr};
}

Item& Emitter::make_deferred(Item& item) {
    item = realize_deferred(*this, item);
    return item;
}

void Emitter::own(Item& item) {
    if (!item.borrowed) return;
    Value copied = temporary(item.type);
    copy(copied, item.value, layout_of(item.type));
    item = {Kind::structure, copied, item.type};
}

Value Emitter::narrow(Value value, Access access) {
    switch (access) {
    case Access::i8: return unary(Op::sext8, value);
    case Access::u8: return unary(Op::zext8, value);
    case Access::i16: return unary(Op::sext16, value);
    case Access::u16: return unary(Op::zext16, value);
    default: return value;
    }
}

void Emitter::require(const Item& item, Kind kind) const {
    if (item.kind == kind && kind != Kind::none) return;
    bool fits = item.kind != Kind::none && item.kind != Kind::structure && kind != Kind::none &&
                kind != Kind::structure && item.is_float() == ir::is_float(ir_type_of(kind));
    // Only a native int may be used as an object, since the collector would trace the value.
    if (kind == Kind::object && item.kind != Kind::native) fits = false;
    if (item.kind == Kind::object && (kind == Kind::i32 || kind == Kind::i64)) fits = false;
    if (!fits) invalid("a value on the stack has the wrong type");
}

void Emitter::require(const Item& item, Type* type) const {
    require(item, kind_of(type));
    if (item.kind == Kind::structure && item.type != type && item.type->size() != type->size()) {
        invalid("a struct on the stack has the wrong type");
    }
}

Value Emitter::convert_kind(const Item& item, Kind kind) {
    ir::Type to = ir_type_of(kind);
    if (ir_type_of(item.kind) == to) return item.value;
    if (ir::is_float(to)) return emit(Op::float_to_float, to, item.value);
    return emit(to == ir::Type::i64 ? Op::sext32 : Op::truncate, to, item.value);
}

Value Emitter::coerce(Item item, Kind kind) {
    require(realize(item), kind);
    return convert_kind(item, kind);
}

Item Emitter::coerce(Item item, Type* type) {
    realize(item);
    Kind kind = kind_of(type);
    if (item.kind != kind || kind == Kind::structure || kind == Kind::none) {
        require(item, type);
        item.value = convert_kind(item, kind);
    }
    item.variable = Item::no_variable;
    if (kind == Kind::structure) {
        item.type = type;
    } else if (kind == Kind::i32) {
        Access access = access_of(type);
        bool in_range = item.kind == Kind::i32 && item.type != nullptr && access_of(item.type) == access;
        item = item_of(type, in_range ? item.value : narrow(item.value, access));
    } else if (kind == Kind::object) {
        // Keep the more specific class.
        if (item.type == nullptr || (!item.exact && item.type != type && !types::can_cast(item.type, type))) {
            item.type = type;
        }
    } else {
        item.type = nullptr;
    }
    item.kind = kind;
    return item;
}

Value Emitter::temporary_bytes(uint32_t size) { return function.add_slot(arena().make<ir::Layout>(size, 16U, false)); }

Place Emitter::dereference(Item& item) {
    realize(item);
    if (item.kind == Kind::i32) item = native_item(widen(item.value));
    if (ir_type_of(item.kind) != ir::Type::i64 || item.kind == Kind::structure) invalid("an address was expected");
    if (!item.non_null) check(item.kind == Kind::object ? Op::check_null : Op::check_address, item.value);
    item.non_null = true;
    return {item.value, 0, item.kind == Kind::object ? Space::field : item.space};
}

Item Emitter::read(Type* type, Place place) {
    if (type->is_void()) invalid("a value of type void");
    if (!type->is_struct()) {
        return item_of(type, load(access_of(type), place.base, place.offset, place.space, place.is_volatile));
    }
    Item item{
        .kind = Kind::structure, .value = address_of(place), .type = type, .borrowed = true, .space = place.space};
    if (place.is_volatile) {
        own(item);
        emit(Op::fence, ir::Type::none);
    }
    return item;
}

void Emitter::write(Type* type, Place place, Item item) {
    if (type->is_void()) invalid("a value of type void");
    if (!type->is_struct()) {
        Value stored = coerce(item, kind_of(type));
        return store(access_of(type), place.base, place.offset, stored, place.space, place.is_volatile);
    }
    Value source = coerce(item, type).value;
    if (place.is_volatile) emit(Op::fence, ir::Type::none);
    copy(address_of(place), source, layout_of(type), place.space);
}

void Emitter::clear(Type* type, Place place) {
    if (type->is_void()) invalid("a value of type void");
    if (type->is_struct()) return zero(address_of(place), layout_of(type), place.space);
    Access access = access_of(type);
    store(access, place.base, place.offset, function.constant(ir::type_of(access), 0), place.space);
}

Item Emitter::assemble(Type* type, std::span<const Value> leaves) {
    if (!type->is_struct()) return item_of(type, leaves[0]);
    Value slot = temporary(type);
    const Value* next = leaves.data();
    for (ir::Leaf leaf : layout_of(type)->leaves) store(leaf.access, slot, leaf.offset, *next++);
    return {Kind::structure, slot, type};
}

Value Emitter::call_function(Op op, const void* target, std::span<const Value> arguments, ir::Type result) {
    std::span<Value> operands = arena().array<Value>(arguments.size() + 1);
    std::span<ir::Type> types = arena().array<ir::Type>(arguments.size() + 1);
    operands[0] = address(target, ir::Symbol::function);
    types[0] = result;
    for (size_t i = 0; i < arguments.size(); ++i) {
        operands[i + 1] = arguments[i];
        types[i + 1] = type_of(arguments[i]);
    }
    auto* signature = arena().make<ir::Signature>(types.subspan(1), types.first(result == ir::Type::none ? 0 : 1));
    Value returned = ir::no_value;
    call(op, signature, operands, &returned);
    return returned;
}

Value Emitter::call_helper(Helper helper, std::initializer_list<Value> arguments, ir::Type result) {
    return call_function(Op::call_runtime, environment.helper(helper), {arguments.begin(), arguments.size()}, result);
}

void Emitter::throw_through(Helper helper, std::initializer_list<Value> arguments) {
    if (!live()) return;
    std::optional<ShownCall> shown;
    if (helper == Helper::throw_object) shown.emplace(*this);
    call_helper(helper, arguments);
    unreachable();
    suspend();
}

void Emitter::throw_deferred(std::exception_ptr error) {
    throw_through(Helper::throw_deferred, {address(environment.defer(std::move(error)), ir::Symbol::none)});
}

void Emitter::throw_unsupported(std::string_view feature) {
    throw_deferred(std::make_exception_ptr(Unsupported(fmt::format("kiln does not support {}.", feature))));
}

void Emitter::resume(ir::BlockId target, float target_weight) {
    block = target;
    weight = target_weight;
}

bool Emitter::fork(Value condition, float likelihood, ir::BlockId& other) {
    if (!live()) return false;
    if (std::optional<int64_t> decided = constant_of(condition)) return *decided != 0;
    ir::BlockId taken = function.add_block();
    other = function.add_block();
    branch(condition, taken, other, static_cast<int64_t>(likelihood * ir::certain));
    resume(taken, weight * likelihood);
    return true;
}

void Emitter::finish() {
    for (Value dropped : function.blocks[limbo_].insts) function[dropped] = {};
    function.blocks[limbo_].insts.clear();
}

const ir::SiteProfile* Emitter::site_profile() const {
    if (scope->profile == nullptr) return nullptr;
    const std::vector<ir::SiteProfile>& sites = scope->profile->sites;
    auto found = std::lower_bound(sites.begin(), sites.end(), scope->il_offset,
                                  [](const ir::SiteProfile& seen, uint32_t at) { return seen.il_offset < at; });
    return found != sites.end() && found->il_offset == scope->il_offset ? &*found : nullptr;
}

}  // namespace kiln::importer
