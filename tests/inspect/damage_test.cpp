#include <algorithm>
#include <random>

#include "fuzz/exercise.hpp"
#include "inspect/fixtures.hpp"
#include "metadata/image.hpp"

namespace kiln::inspect {
namespace {

using metadata::Image;
using metadata::Table;

/// A short, fixed form of what the fuzzers do.
void expect_survives_mutation(const Blob& original, void (*exercise)(std::span<const uint8_t>)) {
    std::mt19937 random(1);
    for (int round = 0; round < 1000; ++round) {
        Blob bytes = original;
        for (int i = 0; i <= round % 4; ++i) bytes[random() % bytes.size()] = static_cast<uint8_t>(random());
        ASSERT_NO_THROW(exercise(bytes)) << "round " << round;
    }
}

TEST(Damage, MutatedFilesAreReadOrRefused) {
    expect_survives_mutation(read_bytes(sample_path()), fuzz::exercise_assembly);
    expect_survives_mutation(read_bytes(pdb_path(sample_path())), fuzz::exercise_pdb);
    Assembly sample = Assembly::open(sample_path());
    std::span<const uint8_t> body = sample.methods("Guarded")[0].stored_body();
    expect_survives_mutation({body.begin(), body.end()}, fuzz::exercise_body);
}

TEST(Damage, TypesThatEncloseThemselvesAreStillListed) {
    Blob bytes = read_bytes(sample_path());
    auto image = Image::open(sample_path());
    metadata::NestedClassRow row = image->nested_class(1);
    auto nested = static_cast<uint8_t>(row.nested().row());
    const uint8_t cells[] = {nested, 0, static_cast<uint8_t>(row.enclosing().row()), 0};
    auto found = std::find_end(bytes.begin(), bytes.end(), std::begin(cells), std::end(cells));
    ASSERT_NE(found, bytes.end());
    found[2] = nested;
    ASSERT_EQ(Image::from_bytes(bytes, "")->enclosing_type_of(row.nested()), row.nested());

    Assembly damaged = Assembly::from_bytes(bytes);
    EXPECT_TRUE(contains(whole_text(damaged), "int32 Twice(int32 x)"));
    EXPECT_EQ(damaged.methods("Twice").size(), 1U);
}

TEST(Damage, ATypeSpecThatContainsItselfIsRefused) {
    auto image = Image::open(sample_path());
    Blob bytes = read_bytes(sample_path());
    uint8_t* signature = &bytes[image->type_spec(1).signature().data() - image->pe().file().data()];
    signature[0] = static_cast<uint8_t>(metadata::ElementType::class_);
    signature[1] = 1 << 2 | 2;
    Assembly damaged = Assembly::from_bytes(bytes);
    EXPECT_EQ(error_of([&] { damaged.name_of({metadata::Token(Table::type_spec, 1).value}); }),
              "a type is nested too deeply, or in itself");
    EXPECT_TRUE(contains(whole_text(damaged), "calli unmanaged cdecl int32(int32)"));
}

}  // namespace
}  // namespace kiln::inspect
