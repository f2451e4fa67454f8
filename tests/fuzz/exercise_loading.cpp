#include <kiln/sdk.hpp>

#include "fuzz/chosen_method.hpp"
#include "fuzz/exercise.hpp"
#include "fuzz/import_host.hpp"
#include "types/casting.hpp"
#include "types/dispatch.hpp"
#include "types/names.hpp"

namespace kiln::fuzz {
namespace {

using namespace types;
using metadata::Table;

/// Inputs share a loader for a while, each in a context of its own, so that few of them pay for the framework's types.
Assembly* load(std::span<const uint8_t> input) {
    static const std::string framework = find_framework();
    static std::unique_ptr<Loader> loader;
    static const char contexts[500]{};
    static size_t count = 0;
    size_t turn = count++ % std::size(contexts);
    if (turn == 0)
        loader = std::make_unique<Loader>(LoaderOptions{.framework_directory = framework, .vector_size = 32});
    return loader->load_bytes({input.begin(), input.end()}, &contexts[turn]);
}

/// A number, a reference and a struct in turn, starting as `token` decides.
std::vector<Type*> some_arguments(Loader& loader, Token token, size_t count) {
    constexpr Known choices[] = {Known::i32, Known::string, Known::runtime_type_handle};
    std::vector<Type*> arguments(count);
    for (size_t i = 0; i < count; ++i) arguments[i] = loader.known(choices[(token.row() + i) % std::size(choices)]);
    return arguments;
}

Type* closed(Type* type) {
    if (!type->is_generic_definition()) return type;
    return type->loader().instantiate(type, some_arguments(type->loader(), type->token(), type->arguments().size()));
}

void import_method(Assembly* assembly, Token token) {
    Loader& loader = assembly->loader();
    Method* method = closed(assembly->resolve_method(token)->owner())->method(token);
    if (method->is_generic())
        method = loader.instantiate(method, some_arguments(loader, token, method->generic_count()));
    import_and_verify(method);
}

void use_members(Type* type) {
    for (Token token : type->field_tokens()) type->field(token)->offset();
    for (Token token : type->method_tokens()) {
        Method* method = type->method(token);
        full_name(method);
        method->locals();
        dispatch_of(method);
    }
}

void use_dispatch(Type* type) {
    for (Type* interface : type->interfaces()) {
        can_cast(type, interface);
        for (Token token : interface->method_tokens()) resolve_virtual(type, interface->method(token));
    }
    for (uint32_t slot = 0; slot < type->slot_count(); ++slot) resolve_slot(type->complete(), slot);
}

void use_everything(Assembly* assembly, Outcomes& outcomes) {
    const metadata::Image& image = assembly->image();
    std::vector<Type*> arguments = some_arguments(assembly->loader(), {}, 2);
    for (Token token : image.rows(Table::type_def)) {
        outcomes.attempt([&] { use_members(assembly->resolve_type(token)); });
        outcomes.attempt([&] { use_dispatch(closed(assembly->resolve_type(token))); });
    }
    for (Token token : image.rows(Table::field)) outcomes.attempt([&] { assembly->resolve_field(token)->offset(); });
    for (Token token : image.rows(Table::method_spec)) {
        outcomes.attempt([&] { assembly->resolve_method(token, {arguments, arguments})->signature(); });
    }
    for (Token token : image.rows(Table::method_def)) outcomes.attempt([&] { import_method(assembly, token); });
}

}  // namespace

Outcomes exercise_types(std::span<const uint8_t> input) {
    Outcomes outcomes;
    outcomes.attempt([&] { use_everything(load(input), outcomes); });
    return outcomes;
}

Outcomes exercise_import(std::span<const uint8_t> input) {
    Outcomes outcomes;
    outcomes.attempt([&] {
        Assembly* assembly = load(input);
        import_method(assembly, chosen_method(assembly->image()));
    });
    return outcomes;
}

void exercise_assembly(std::span<const uint8_t> input) {
    exercise_listing(input);
    exercise_types(input);
}

}  // namespace kiln::fuzz
