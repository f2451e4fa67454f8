// Damaged assemblies must be refused with an error, whatever is asked of them: a short, fixed form of the fuzzers.

#include <random>

#include "fuzz/exercise.hpp"
#include "types/fixture.hpp"

namespace kiln::types {
namespace {

void add(fuzz::Outcomes& total, fuzz::Outcomes more) {
    total.accepted += more.accepted;
    total.refused += more.refused;
}

TEST_F(TypesTest, SurvivesRandomDamageToMetadata) {
    const metadata::PeFile& pe = loader.load_file(assembly_for("tests/types/oracle.cs"))->image().pe();
    metadata::Bytes tables = pe.at_rva(pe.cli_header().metadata.rva, pe.cli_header().metadata.size);
    std::minstd_rand random(1);
    fuzz::Outcomes outcomes;
    for (int round = 0; round < 500; ++round) {
        std::vector<uint8_t> bytes(pe.file().begin(), pe.file().end());
        for (int hits = 0; hits < 12; ++hits) {
            uint8_t& byte = bytes[tables.data() - pe.file().data() + random() % tables.size()];
            byte = random() % 2 == 0 ? random() : byte ^ 1 << random() % 8;
        }
        ASSERT_NO_THROW(add(outcomes, fuzz::exercise_types(bytes))) << "round " << round;
    }
    EXPECT_GT(outcomes.refused, 500U);
    EXPECT_GT(outcomes.accepted, outcomes.refused);
}

TEST_F(TypesTest, DamagedBodiesBecomeValidIrOrAreRefused) {
    metadata::Bytes file = loader.load_file(assembly_for("tests/inspect/sample.cs"))->image().pe().file();
    std::minstd_rand random(1);
    fuzz::Outcomes outcomes;
    for (int round = 0; round < 500; ++round) {
        std::vector<uint8_t> bytes(file.begin(), file.end());
        for (int step = 0; step < 10; ++step) {
            fuzz::mutate_body(bytes, random());
            ASSERT_NO_THROW(add(outcomes, fuzz::exercise_import(bytes))) << "round " << round;
        }
    }
    EXPECT_GT(outcomes.refused, 500U);
    EXPECT_GT(outcomes.accepted, 500U);
}

}  // namespace
}  // namespace kiln::types
