#include "vm/cache/prepared_code.hpp"

#include <algorithm>

namespace kiln::vm::cache {

namespace {

struct StoredValue {
    uint32_t offset;
    Reference target;
};

}  // namespace

void store_prepared(CodeCache& cache, Method* method, const interp::CodeImage& image, const LoopState& loops,
                    const ir::Function& function, const RecordingEnvironment& environment) {
    cache.store(method, Section::prepared, [&](EntryWriter& out) {
        out.add_compilation(function, environment.notes());
        std::vector<StoredValue> values;
        values.reserve(image.values.size());
        for (const uint32_t offset : image.values) {
            if (const std::optional<Reference> target =
                    out.refer_to_value(load_unaligned<uint64_t>(&image.bytes[offset])))
                values.push_back({offset, *target});
        }
        out.bytes.reserve(2 * image.bytes.size());
        out.put_all(image.bytes);
        out.put_all(values);
        out.put_all(image.pointers);
        out.put_all(loops.stays_in_frame);
        out.put_all(loops.frame_slots);
    });
}

interp::Code* place_prepared(Entry& entry, LoopState& loops, Arena& memory) {
    const std::span<const std::byte> stored = entry.in.get_all<std::byte>();
    auto* bytes = static_cast<std::byte*>(memory.allocate(stored.size(), alignof(uint64_t)));
    std::ranges::copy(stored, bytes);
    for (const StoredValue& value : entry.in.get_all<StoredValue>())
        store_unaligned(bytes + value.offset, entry.at(value.target));
    interp::Code* code = interp::settle(bytes, entry.in.get_all<uint32_t>());
    loops.stays_in_frame = memory.copy(entry.in.get_all<uint8_t>());
    loops.frame_slots = memory.copy(entry.in.get_all<Extent>());
    return code;
}

}  // namespace kiln::vm::cache
