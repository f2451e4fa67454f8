#pragma once

#include "importer/importer.hpp"
#include "importer/item.hpp"
#include "importer/lowering.hpp"
#include "importer/widenings.hpp"
#include "ir/builder.hpp"

namespace kiln::importer {

class MethodImporter;

/// The method whose CIL is being imported: the root method, or an inlinee.
struct Scope {
    Method* method;
    const Scope* caller = nullptr;
    uint32_t depth = 0;
    uint32_t il_offset = 0;
    const ir::Profile* profile = nullptr;
    bool is_throwing = false;  ///< the current block, or the caller's, ends in a `throw`
    bool is_in_loop = false;   ///< likewise
    MethodImporter* importer = nullptr;
};

/// Memory owned by the function's caller (struct arguments and the result buffer), which a tail call may reuse. A
/// holder is a slot that stores such an address.
struct CallerMemory {
    struct Struct {
        Value address;  ///< the parameter
        Value holder;
        uint32_t size;
    };

    Value result_holder = ir::no_value;
    ArenaVector<Struct> structs;
};

/// Branch probabilities.
inline constexpr float never = 0.0001F;
inline constexpr float seldom = 0.05F;
inline constexpr float even = 0.5F;
inline constexpr float mostly = 0.95F;

/// An IR builder that knows managed types. It knows nothing of CIL's evaluation stack or offsets.
///
/// After a terminator the emitter is not `live`: code may still be emitted, but is unreachable and is discarded.
class Emitter : public ir::Builder {
public:
    Emitter(ir::Function& target, Environment& runtime, const Request& wanted, Widenings& learnt);

    Arena& arena() const { return function.arena; }
    bool optimizing() const { return request.optimize; }
    Type* known(Known which) const { return loader.known(which); }
    [[noreturn]] void invalid(std::string_view cause) const;
    /// Throws if the import has used too much memory. Copies of nested `finally` blocks, or of a deep stack, can
    /// multiply without bound.
    void check_size() const {
        if (arena().reserved() > max_memory) fail_too_large();
    }
    /// Call before importing each CIL instruction.
    void count_instruction() {
        check_size();
        if (++instruction_count_ % instructions_per_checkpoint == 0) environment.checkpoint();
    }

    // Constants

    std::optional<int64_t> constant_of(Value value) const;
    template <class T>
    T* pointer_in(Value value, ir::Symbol symbol) const {
        const ir::Inst& inst = function[value];
        bool matches = inst.op == Op::constant && inst.aux == static_cast<uint8_t>(symbol);
        return matches ? reinterpret_cast<T*>(inst.imm) : nullptr;
    }
    Value type_constant(Type* type) { return address(type, ir::Symbol::type); }
    /// `Type::handle`.
    Value type_handle(Type* type) {
        return offset(type_constant(type), static_cast<int64_t>(type->handle() - reinterpret_cast<uintptr_t>(type)));
    }
    Value method_constant(const types::Callable* callable) { return address(callable, ir::Symbol::method); }
    Item object_constant(types::Object* object);
    Item null() { return {Kind::object, i64(0)}; }
    Item boolean(Value value) { return {Kind::i32, value, known(Known::boolean)}; }
    Item boolean_constant(bool value) { return boolean(i32(value ? 1 : 0)); }

    // Values

    /// Wraps a scalar that is already within the range of `type`.
    Item item_of(Type* type, Value value);
    /// The value of an item that is not a struct.
    Value value(Item& item) { return realize(item).value; }
    Item& realize(Item& item) { return item.deferred == Deferred::no ? item : make_deferred(item); }
    /// Copies a borrowed struct to a temporary.
    void own(Item& item);
    /// Throws if `item` cannot be passed as a `type`. Emits nothing.
    void require(const Item& item, Type* type) const;
    /// The implicit conversion of passing `item` as a `type`.
    Item coerce(Item item, Type* type);
    Value coerce(Item item, Kind kind);
    /// Extends the low bits of an `i32` as a load of `access` would.
    Value narrow(Value value, Access access);
    /// Sign-extends an `i32`.
    Value widen(Value value) {
        return type_of(value) == ir::Type::i32 ? emit(Op::sext32, ir::Type::i64, value) : value;
    }
    Value is_zero(Value value) { return compare(Condition::eq, value, integer(type_of(value), 0)); }
    Value is_non_zero(Value value) { return compare(Condition::ne, value, integer(type_of(value), 0)); }

    // Memory

    Value temporary(Type* type) { return function.add_slot(layout_of(type)); }
    Value temporary_bytes(uint32_t size);
    /// Checks an object, byref or pointer for null, and gives what it points to.
    Place dereference(Item& item);
    Value address_of(Place place) { return offset(place.base, place.offset); }
    Item read(Type* type, Place place);
    void write(Type* type, Place place, Item item);
    void clear(Type* type, Place place);
    /// Builds a struct of `type` in a new temporary, from the values of its leaves (scalar fields).
    Item assemble(Type* type, std::span<const Value> leaves);

    // Calls out

    /// A call whose signature is the types of `arguments` and `result`.
    Value call_function(Op op, const void* target, std::span<const Value> arguments, ir::Type result = ir::Type::none);
    Value call_helper(Helper helper, std::initializer_list<Value> arguments, ir::Type result = ir::Type::none);
    /// Calls a helper that always throws.
    void throw_through(Helper helper, std::initializer_list<Value> arguments = {});
    /// Emits code that throws the managed equivalent of a C++ exception.
    void throw_deferred(std::exception_ptr error);
    void throw_unsupported(std::string_view feature);

    // Control

    bool live() const { return block != limbo_; }
    /// Leaves the current block, whether or not it has its terminator yet.
    void suspend() { block = limbo_; }
    void resume(ir::BlockId target, float target_weight);
    /// Emits a side exit: `body` runs if `condition` holds, and emission continues on the other path. `body` must end
    /// its path, leaving the emitter not live.
    template <class Body>
    void divert(Value condition, float likelihood, Body body) {
        ir::BlockId other = ir::no_block;
        float other_weight = weight * (1 - likelihood);
        if (!fork(condition, likelihood, other)) return;
        body();
        if (other != ir::no_block) resume(other, other_weight);
    }
    /// Drops what was emitted while not live.
    void finish();

    /// The interpreter's profile of the current instruction, or null.
    const ir::SiteProfile* site_profile() const;
    bool is_profiling() const { return !optimizing() && scope->depth == 0 && !request.filter_clause; }

    Environment& environment;
    types::Loader& loader;
    const Request& request;
    Widenings& widenings;
    Scope* scope = nullptr;
    CallerMemory caller_memory;
    /// The current block's estimated frequency: executions for each call of the function.
    float weight = 1;
    /// The greatest weight at which a call that may take long has been emitted, since `Marks` last reset this.
    float heaviest_call = 0;
    void note_call() { heaviest_call = weight > heaviest_call ? weight : heaviest_call; }
    /// Set while emitting the fallback of guards that covered all of the profile.
    bool is_unforeseen = false;
    /// The total weight of the calls that quick code makes, other than cold ones.
    float quick_calls = 0;

private:
    static constexpr size_t max_memory = 512 << 20;
    static constexpr uint32_t instructions_per_checkpoint = 1024;

    [[noreturn]] void fail_too_large() const;
    void require(const Item& item, Kind kind) const;
    Value convert_kind(const Item& item, Kind kind);
    Item& make_deferred(Item& item);
    bool fork(Value condition, float likelihood, ir::BlockId& other);

    ir::BlockId limbo_;
    uint32_t instruction_count_ = 0;
};

/// Surrounds the emission of a call, and makes the copies of `Request::shown` for it.
class ShownCall {
public:
    explicit ShownCall(Emitter& emitter, Method* callee = nullptr);
    ShownCall(const ShownCall&) = delete;
    ShownCall& operator=(const ShownCall&) = delete;
    ~ShownCall() { e_.site = site_; }

private:
    Emitter& e_;
    ir::SiteId site_;
};

}  // namespace kiln::importer
