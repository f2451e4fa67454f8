#include "vm/cache/resolver.hpp"

#include <cstring>

#include "os/build_identity.hpp"
#include "vm/cache/namer.hpp"
#include "vm/objects/delegates.hpp"
#include "vm/objects/objects.hpp"
#include "vm/objects/statics.hpp"
#include "vm/threads/thread.hpp"
#include "vm/tiering/engine.hpp"
#include "vm/tiering/method_state.hpp"
#include "vm/tiering/services.hpp"

namespace kiln::vm::cache {

using importer::Implementation;
using types::Token;

namespace {

const void* holds(bool condition) {
    static constexpr char truth = 0;
    return condition ? &truth : nullptr;
}

std::u16string_view text_in(std::span<const uint32_t> words) {
    return {reinterpret_cast<const char16_t*>(words.data() + 1), words[0]};
}

/// The importer folds an object's type, an array's length and a string's text.
bool is_like(Object* object, Type* type, std::span<const uint32_t> details) {
    if (object == nullptr || object->type != type) return false;
    if (type->is(Known::string)) return static_cast<String*>(object)->view() == text_in(details);
    return !type->is_array() || static_cast<Array*>(object)->length == details[0];
}

}  // namespace

Resolver::Resolver(const SymbolTable& symbols, std::function<types::Assembly*(uint32_t)> assembly_at)
    : symbols_(symbols), assembly_at_(std::move(assembly_at)), resolved_(symbols.stored_count()) {}

void* Resolver::resolve_anew(Thread& thread, Symbol symbol) {
    const Words words = symbols_.definition(symbol);
    void* found = const_cast<void*>(evaluate(thread, static_cast<Kind>(words[0]), words.subspan(1)));
    if (found != nullptr) resolved_[symbol].store(found, std::memory_order_release);
    return found;
}

std::vector<Type*> Resolver::resolve_types(Thread& thread, Words symbols) {
    std::vector<Type*> types(symbols.size());
    for (size_t i = 0; i < symbols.size(); ++i) {
        types[i] = static_cast<Type*>(resolve(thread, symbols[i]));
        if (types[i] == nullptr) return {};
    }
    return types;
}

const void* Resolver::evaluate(Thread& thread, Kind kind, Words words) {
    using enum Kind;
    switch (kind) {
    case type_definition: {
        types::Assembly* assembly = assembly_at_(words[0]);
        return assembly != nullptr ? assembly->resolve_type(Token(words[1])) : nullptr;
    }
    case literal: return string_literal(thread, text_in(words));
    case own_code: return kiln::own_code().data();
    case fixture: return fixtures_of(thread.runtime)[words[0]];
    case stub: return thread.runtime.engine().backend().stubs()[words[0]].start;
    default: break;
    }
    void* first = resolve(thread, words[0]);
    if (first == nullptr) return nullptr;
    switch (kind) {
    case field_data: return static_cast<Field*>(first)->rva_data().data();
    case generic_method:
    case unboxing_entry:
    case own_cil:
    case filter:
    case native:
    case same_stub:
    case dispatch_key: return of_method(thread, kind, static_cast<Method*>(first), words.subspan(1));
    default: return of_type(thread, kind, static_cast<Type*>(first), words.subspan(1));
    }
}

const void* Resolver::of_type(Thread& thread, Kind kind, Type* type, Words rest) {
    types::Loader& loader = thread.runtime.loader();
    switch (kind) {
    case Kind::instantiation: {
        const std::vector<Type*> arguments = resolve_types(thread, rest);
        return arguments.empty() ? nullptr : loader.instantiate(type, arguments);
    }
    case Kind::vector: return loader.vector_of(type);
    case Kind::array: return loader.array_of(type, rest[0]);
    case Kind::pointer: return loader.pointer_to(type);
    case Kind::byref: return loader.byref_to(type);
    case Kind::complete_type: return type->complete();
    case Kind::method: return type->method(Token(rest[0]));
    case Kind::array_method: return loader.array_method(type, static_cast<types::MethodKind>(rest[0]), rest[1]);
    case Kind::field: return type->field(Token(rest[0]));
    case Kind::runtime_type: return runtime_type(thread, type);
    case Kind::open_thunk: return open_thunk(thread.runtime, type);
    default: return of_statics(thread, kind, type, rest);
    }
}

const void* Resolver::of_statics(Thread& thread, Kind kind, Type* type, Words rest) {
    Runtime& runtime = thread.runtime;
    if (kind == Kind::statics) return static_block(runtime, type);
    if (kind == Kind::initialization_flag) return initialization_flag(type);
    if (kind == Kind::thread_statics) return holds(thread_statics_index(runtime, type) == rest[0]);
    if (!is_initialized(runtime, type)) return nullptr;
    if (kind == Kind::initialized) return holds(true);
    const std::byte* place = static_block(runtime, type) + rest[0];
    if (kind == Kind::static_value) return holds(std::memcmp(place, &rest[2], rest[1]) == 0);
    KILN_CHECK(kind == Kind::static_object);
    auto* expected = static_cast<Type*>(resolve(thread, rest[1]));
    auto* object = load_unaligned<Object*>(place);
    if (!is_like(object, expected, rest.subspan(2))) return nullptr;
    runtime.heap().pin(object);
    return object;
}

const void* Resolver::of_method(Thread& thread, Kind kind, Method* method, Words rest) {
    types::Loader& loader = thread.runtime.loader();
    switch (kind) {
    case Kind::generic_method: {
        const std::vector<Type*> arguments = resolve_types(thread, rest);
        return arguments.empty() ? nullptr : loader.instantiate(method, arguments);
    }
    case Kind::unboxing_entry: return loader.unboxing_entry(method);
    case Kind::own_cil: return with_own_cil(method);
    case Kind::filter: return filter_method(method, rest[0]);
    case Kind::dispatch_key: thread.runtime.dispatch_keys().add(method); return holds(true);
    default: break;
    }
    const Implementation* found = find_implementation(thread, method, false);
    if (found == nullptr) return nullptr;
    if (kind == Kind::native)
        return found->kind == static_cast<Implementation::Kind>(rest[0]) ? found->source : nullptr;
    if (found->kind != Implementation::Kind::stub) return nullptr;
    return holds(fingerprint_of(*static_cast<const importer::StubBody*>(found->source)) ==
                 load_unaligned<uint64_t>(rest.data()));
}

}  // namespace kiln::vm::cache
