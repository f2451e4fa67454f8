// Damaged metadata must be refused with an error, whatever is asked of it.

#include <random>

#include "support/error.hpp"
#include "types/casting.hpp"
#include "types/dispatch.hpp"
#include "types/fixture.hpp"
#include "types/names.hpp"

namespace kiln::types {
namespace {

struct Outcomes {
    template <class Action>
    void attempt(const Action& action) {
        try {
            action();
            ++accepted;
        } catch (const InternalError& error) {
            ADD_FAILURE() << error.what();
        } catch (const Error&) {
            ++refused;
        }
    }

    size_t accepted = 0;
    size_t refused = 0;
};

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
    std::vector<Type*> bytes(2, assembly->loader().known(Known::u8));
    for (Token token : image.rows(metadata::Table::type_def)) {
        outcomes.attempt([&] { use_members(assembly->resolve_type(token)); });
        outcomes.attempt([&] { use_dispatch(assembly->loader().substitute(assembly->resolve_type(token), {bytes})); });
    }
    for (Token token : image.rows(metadata::Table::field))
        outcomes.attempt([&] { assembly->resolve_field(token)->offset(); });
    for (Token token : image.rows(metadata::Table::method_spec)) {
        outcomes.attempt([&] { assembly->resolve_method(token, {bytes, bytes})->signature(); });
    }
}

TEST_F(TypesTest, SurvivesRandomDamageToMetadata) {
    const metadata::PeFile& pe = loader.load_file(assembly_for("tests/types/oracle.cs"))->image().pe();
    metadata::Bytes tables = pe.at_rva(pe.cli_header().metadata.rva, pe.cli_header().metadata.size);
    std::minstd_rand random(1);
    Outcomes outcomes;
    std::vector<char> contexts(500);
    for (const char& context : contexts) {
        std::vector<uint8_t> bytes(pe.file().begin(), pe.file().end());
        for (int hits = 0; hits < 12; ++hits) {
            uint8_t& byte = bytes[tables.data() - pe.file().data() + random() % tables.size()];
            byte = random() % 2 == 0 ? random() : byte ^ 1 << random() % 8;
        }
        outcomes.attempt([&] { use_everything(loader.load_bytes(std::move(bytes), &context), outcomes); });
    }
    EXPECT_GT(outcomes.refused, 500U);
    EXPECT_GT(outcomes.accepted, outcomes.refused);
}

}  // namespace
}  // namespace kiln::types
