#include "vm/cache/namer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "gc/heap.hpp"
#include "support/text_hash.hpp"
#include "types/owners.hpp"
#include "vm/objects/delegates.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln::vm::cache {

using types::MethodKind;

namespace {

// Generic arguments that share their own arguments could otherwise take exponential time.
constexpr uint32_t most_types_named = 100'000;
constexpr unsigned deepest_hashed = 4;

uint64_t hash_of(types::TypeList types, uint64_t hash, unsigned depth);

uint64_t hash_of(Type* type, unsigned depth) {
    uint64_t hash = hash_mix(static_cast<uint64_t>(type->kind()), type->token().value);
    if (depth > deepest_hashed) return hash;
    if (!type->is_defined())
        return type->element() != nullptr ? hash_mix(hash + type->rank(), hash_of(type->element(), depth + 1)) : hash;
    if (!type->assembly()->is_corelib()) hash = hash_mix(hash, hash_text(type->assembly()->name()));
    return type->is_generic() ? hash_of(type->arguments(), hash, depth + 1) : hash;
}

uint64_t hash_of(types::TypeList types, uint64_t hash, unsigned depth) {
    for (Type* each : types) hash = hash_mix(hash, hash_of(each, depth));
    return hash;
}

uint64_t hash_of(metadata::Bytes bytes) {
    return hash_text({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

struct EntityHash {
    uint64_t operator()(Type* type) const { return stable_hash(type); }
    uint64_t operator()(Method* method) const { return hash_mix(stable_hash(method), hash_text(method->name())); }
    uint64_t operator()(Field* field) const { return hash_mix(stable_hash(field->owner()), field->token().value); }
    uint64_t operator()(const metadata::Bytes* text) const { return hash_of(*text); }
    uint64_t operator()(const types::Signature* signature) const {
        return hash_of(signature->parameters, stable_hash(signature->result), 0);
    }
};

}  // namespace

Symbol Namer::make(Kind kind, std::initializer_list<uint32_t> words, std::span<const uint32_t> rest) {
    if (std::ranges::count(words, no_symbol) != 0) return no_symbol;
    words_.resize(1 + words.size() + rest.size());
    words_[0] = static_cast<uint32_t>(kind);
    std::ranges::copy(rest, std::ranges::copy(words, words_.begin() + 1).out);
    return symbols_.intern(words_);
}

Symbol Namer::instantiate(Kind kind, Symbol definition, types::TypeList arguments) {
    std::vector<Symbol> names(arguments.size());
    std::ranges::transform(arguments, names.begin(), [&](Type* argument) { return name(argument); });
    return std::ranges::count(names, no_symbol) == 0 ? make(kind, {definition}, names) : no_symbol;
}

Symbol Namer::name(Type* type) {
    if (type == last_type_.first) return last_type_.second;
    if (++types_named_ > most_types_named) return no_symbol;
    Symbol symbol = no_symbol;
    if (type->definition() != type) {
        symbol = instantiate(Kind::instantiation, name(type->definition()), type->arguments());
    } else if (type->is_defined()) {
        const std::optional<uint32_t> row = assemblies_.row_of(type->assembly());
        if (row) dependencies.add(*row);
        symbol = make(Kind::type_definition, {row.value_or(no_symbol), type->token().value});
    } else if (type->is_vector() || type->is_pointer() || type->is_byref()) {
        symbol = make(type->is_vector()  ? Kind::vector
                      : type->is_byref() ? Kind::byref
                                         : Kind::pointer,
                      {name(type->element())});
    } else if (type->is_array()) {
        symbol = make(Kind::array, {name(type->element()), type->rank()});
    }
    last_type_ = {type, symbol};
    return symbol;
}

Symbol Namer::name_for_code(Type* type) {
    return type->is_complete() ? make(Kind::complete_type, {name(type)}) : name(type);
}

Symbol Namer::name(Method* method) {
    switch (method->kind()) {
    case MethodKind::defined:
        if (method->definition() == method) return make(Kind::method, {name(method->owner()), method->token().value});
        return instantiate(Kind::generic_method, name(method->definition()), method->arguments());
    case MethodKind::unboxing_entry: return make(Kind::unboxing_entry, {name(method->target())});
    case MethodKind::stub: return name_stub(method);
    default:
        return make(Kind::array_method, {name(method->owner()), static_cast<uint32_t>(method->kind()),
                                         static_cast<uint32_t>(method->signature().parameters.size())});
    }
}

Symbol Namer::name_stub(Method* method) {
    const uint32_t kind = method->stub_kind();
    if (is_open_thunk(method)) return make(Kind::open_thunk, {name(method->owner())});
    if (kind == stub_kind::own_cil) return make(Kind::own_cil, {name(method->target())});
    if (is_filter(method) && kind < stub_kind::first_edited_filter)
        return make(Kind::filter, {name(method->target()), kind});
    return no_symbol;
}

Symbol Namer::name(Field* field) { return make(Kind::field, {name(field->owner()), field->token().value}); }

std::array<const void*, 5> fixtures_of(Runtime& runtime) {
    const gc::CardTable& cards = runtime.heap().cards();
    return {&cards, cards.cards, reinterpret_cast<const void*>(&std::memmove),
            reinterpret_cast<const void*>(&std::memset), reinterpret_cast<const void*>(&::fmodf)};
}

std::vector<uint32_t> words_of(std::u16string_view text) {
    std::vector<uint32_t> words(1 + (text.size() + 1) / 2);
    words[0] = static_cast<uint32_t>(text.size());
    if (!text.empty()) std::memcpy(&words[1], text.data(), text.size() * sizeof(char16_t));
    return words;
}

uint64_t stable_hash(Type* type) { return hash_of(type, 0); }

uint64_t stable_hash(Method* method) {
    if (method->kind() == MethodKind::unboxing_entry) return hash_mix(stable_hash(method->target()), 1);
    const uint64_t own =
        hash_mix(hash_mix(stable_hash(method->owner()), method->token().value), static_cast<uint64_t>(method->kind()));
    return method->is_generic() ? hash_of(method->arguments(), own, 0) : own;
}

uint64_t fingerprint_of(const importer::StubBody& body) {
    uint64_t hash = hash_mix(hash_of(body.code), body.clauses.size());
    for_each_entity(body, [&](auto* entity) { hash = hash_mix(hash, EntityHash()(entity)); });
    return hash;
}

}  // namespace kiln::vm::cache
