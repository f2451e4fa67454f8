// System.Reflection.Metadata.MetadataUpdater.

#include <string>

#include "corelib/reflection/reflection.hpp"
#include "importer/lifetimes.hpp"
#include "metadata/delta.hpp"
#include "vm/calls/stub_builder.hpp"
#include "vm/editing/editing.hpp"

namespace kiln::corelib {
namespace {

constexpr std::string_view invalid_operation = "System.InvalidOperationException";

Bool can_apply_update(Thread& thread) { return types::allows_all_edits(thread.runtime.loader()); }

/// A constant, so that the framework's tests of it need no class initialisation, and fold away.
void is_supported(vm::StubBuilder& il) {
    il.emit(types::allows_all_edits(il.loader()) ? cil::Op::ldc_i4_1 : cil::Op::ldc_i4_0).emit(cil::Op::ret);
}

void apply_update(Thread& thread, QCallAssembly target, const uint8_t* tables, uint32_t tables_size, const uint8_t* il,
                  uint32_t il_size, const uint8_t* pdb, uint32_t pdb_size) {
    Assembly& assembly = *target.assembly;
    if (!can_apply_update(thread) || !assembly.is_editable() || !importer::is_debug_build(assembly))
        vm::raise(thread, invalid_operation, "The assembly can not be edited or changed.");
    try {
        vm::apply_edit(thread, assembly, [&](const metadata::Image& image) {
            return metadata::Delta({tables, tables_size}, {il, il_size}, {pdb, pdb_size}, image).apply_to(image);
        });
    } catch (const metadata::BadImage& error) {
        vm::raise(thread, invalid_operation, std::string("The assembly update failed: ") + error.what());
    }
}

}  // namespace

void add_metadata_updater_natives(Natives& natives) {
    natives.add({
        generated("System.Reflection.Metadata.MetadataUpdater", "get_IsSupported", is_supported),
        qcall<can_apply_update>("AssemblyNative_IsApplyUpdateSupported"),
        qcall<apply_update>("AssemblyNative_ApplyUpdate"),
    });
}

}  // namespace kiln::corelib
