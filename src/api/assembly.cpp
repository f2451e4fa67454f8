#include "api/calls.hpp"
#include "api/lookup.hpp"
#include "support/error.hpp"
#include "types/casting.hpp"
#include "vm/program.hpp"

namespace kiln {
namespace {

using api::inside;
using detail::Access;

template <class Predicate>
std::vector<Type> types_where(vm::Thread& thread, types::Assembly& assembly, Predicate wanted) {
    std::vector<Type> found;
    for (const metadata::Token token : assembly.image().present_types()) {
        vm::Type* type = assembly.resolve_type(token);
        if (type != assembly.global_type() && wanted(type)) {
            found.push_back(Access::wrap(detail::RuntimeState::of(thread), type));
        }
    }
    return found;
}

}  // namespace

std::string Assembly::name() const {
    state_->runtime();
    return std::string(Access::unwrap(*this)->name());
}

Type Assembly::type(std::string_view name) const {
    return inside(*state_,
                  [&](vm::Thread&) { return Access::wrap(*state_, api::find_type(*Access::unwrap(*this), name)); });
}

std::vector<Type> Assembly::types_derived_from(std::string_view base_name) const {
    return inside(*state_, [&](vm::Thread& thread) {
        types::Assembly& assembly = *Access::unwrap(*this);
        vm::Type* base = api::find_type(assembly, base_name);
        return types_where(thread, assembly, [&](vm::Type* type) {
            return type != base && !type->is_abstract() && !type->is_open() && types::can_cast(type, base);
        });
    });
}

std::vector<Type> Assembly::types_with_attribute(std::string_view name) const {
    return inside(*state_, [&](vm::Thread& thread) {
        types::Assembly& assembly = *Access::unwrap(*this);
        vm::Type* attribute = api::try_find_type(assembly, std::string(name) + "Attribute");
        if (attribute == nullptr) attribute = api::find_type(assembly, name);
        return types_where(thread, assembly, [&](vm::Type* type) {
            for (const metadata::Token row : assembly.image().custom_attributes_of(type->token())) {
                if (assembly.resolve_type(assembly.image().attribute_type(row))->derives_from(attribute)) return true;
            }
            return false;
        });
    });
}

std::shared_ptr<const detail::Binding> Assembly::bind(std::string_view name, const detail::FunctionType& type) const {
    return inside(*state_, [&](vm::Thread& thread) {
        return std::make_shared<detail::Binding>(thread, api::find_functions(*Access::unwrap(*this), name), type);
    });
}

int Assembly::run(std::span<const std::string> arguments) const {
    return inside(*state_, [&](vm::Thread& thread) {
        types::Assembly* assembly = Access::unwrap(*this);
        if (assembly->entry_point() == nullptr) fail("{} is a library: it has no Main to run", assembly->name());
        return vm::run_main(thread, assembly, arguments);
    });
}

}  // namespace kiln
