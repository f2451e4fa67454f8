// Tells managed code of a reload.

#include <algorithm>
#include <string>
#include <vector>

#include "vm/calls/invoke.hpp"
#include "vm/editing/editing.hpp"
#include "vm/objects/objects.hpp"
#include "vm/objects/statics.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::vm {
namespace {

using metadata::Table;
using metadata::Token;

/// A type also caches the members that it inherits, perhaps from another assembly.
void clear_reflection_caches(Thread& thread) {
    Method* clear = corelib_method(thread.runtime, CoreMethod::runtime_type_clear_cache);
    std::vector<Object*> cached;  // these objects never move
    std::vector<types::OwnerHold> holds;
    for (types::Assembly* assembly : thread.runtime.loader().assemblies()) {
        if (assembly->is_in_framework()) continue;
        for (Type* type : assembly->loaded_types()) {
            if (type->runtime_type_slot() == nullptr) continue;
            cached.push_back(static_cast<Object*>(type->runtime_type_slot()));
            holds.push_back(owner_of(type).hold());
        }
    }
    for (Object* type : cached) call(thread, clear, type);
}

/// `name` is as an attribute has it: "Game.Outer+Inner", perhaps followed by an assembly.
Type* find_type_named(types::Assembly& scope, std::string_view name) {
    types::Assembly* home = &scope;
    if (const size_t comma = name.find(", "); comma != std::string_view::npos) {
        const std::string_view rest = name.substr(comma + 2);
        home = scope.find_dependency(rest.substr(0, rest.find(',')));
        name = name.substr(0, comma);
    }
    const std::string_view outer = name.substr(0, name.find('+'));
    const size_t dot = outer.rfind('.');
    const std::string_view name_space = outer.substr(0, dot == std::string_view::npos ? 0 : dot);
    Type* type = home != nullptr ? home->find_type(name_space, outer.substr(dot + 1)) : nullptr;
    for (name.remove_prefix(outer.size()); type != nullptr && !name.empty();) {
        const std::string_view inner = name.substr(1, name.find('+', 1) - 1);
        type = types::Assembly::find_nested_type(type, inner);
        name.remove_prefix(inner.size() + 1);
    }
    return type;
}

/// CoreLib's handler is left out: it would load every type of every assembly.
std::vector<Type*> find_handlers(types::Loader& loader, std::vector<types::OwnerHold>& holds) {
    constexpr metadata::TypeName wanted{"System.Reflection.Metadata", "MetadataUpdateHandlerAttribute"};
    const std::vector<types::Assembly*> assemblies = loader.assemblies();
    for (types::Assembly* assembly : assemblies) holds.push_back(owner_of(assembly).hold());
    std::vector<Type*> handlers;
    for (types::Assembly* assembly : assemblies) {
        if (assembly->is_corelib()) continue;
        const metadata::Image& image = assembly->image();
        for (const Token attribute : image.custom_attributes_of(Token(Table::assembly, 1))) {
            if (image.attribute_type_name(attribute) != wanted) continue;
            metadata::BlobReader value = image.reader(image.custom_attribute(attribute).value());
            value.read<uint16_t>();  // the prolog
            if (Type* handler = find_type_named(*assembly, value.serialized_string())) handlers.push_back(handler);
        }
    }
    return handlers;
}

Array* updated_types(Thread& thread, types::Assembly& assembly, const metadata::Edit& edit) {
    const metadata::Image& image = assembly.image();
    std::vector<Token> tokens = edit.changed_types;
    for (const metadata::Edit::Body& body : edit.bodies) tokens.push_back(image.owner_of(body.method));
    for (Token& token : tokens) {  // a lambda's code counts as that of the type in which it is written
        while (image.type_name(token).name.starts_with('<') && image.enclosing_type_of(token))
            token = image.enclosing_type_of(token);
    }
    std::erase_if(tokens, [&](Token token) { return image.type_name(token).name.starts_with('<'); });
    std::ranges::sort(tokens, {}, &Token::value);
    tokens.erase(std::unique(tokens.begin(), tokens.end()), tokens.end());
    Array* array = new_vector(thread, assembly.loader().known(Known::type), static_cast<int64_t>(tokens.size()));
    for (size_t i = 0; i < tokens.size(); ++i)
        store_reference(thread, array->elements<Object*>() + i, runtime_type(thread, assembly.resolve_type(tokens[i])));
    return array;
}

}  // namespace

void announce_edit(Thread& thread, types::Assembly& assembly, const AppliedEdit& applied) {
    if (applied.edit.is_empty()) return;
    if (!applied.edit.changed_types.empty()) clear_reflection_caches(thread);
    for (Method* initializer : applied.initializers) {
        initialize_class(thread, initializer->owner());  // which another thread may be in the middle of
        call(thread, initializer);
    }
    std::vector<types::OwnerHold> holds;
    const std::vector<Type*> handlers = find_handlers(assembly.loader(), holds);
    if (handlers.empty()) return;
    Array* types = updated_types(thread, assembly, applied.edit);
    for (const std::string_view name : {"ClearCache", "UpdateApplication"}) {
        for (Type* handler : handlers) {
            Method* method = handler->find_method(name, types::TypeList(&types->type, 1));
            if (method != nullptr && method->is_static() && method->signature().result->is_void())
                call(thread, method, types);
        }
    }
}

}  // namespace kiln::vm
