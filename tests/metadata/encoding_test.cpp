#include <gtest/gtest.h>

#include "metadata/blob_reader.hpp"
#include "metadata/method_body.hpp"

namespace kiln::metadata {
namespace {

using Blob = std::vector<uint8_t>;

// The examples of ECMA-335 II.23.2.
TEST(BlobReader, ReadsCompressedIntegers) {
    const std::pair<Blob, uint32_t> unsigned_cases[] = {{{0x03}, 3},
                                                        {{0x7F}, 0x7F},
                                                        {{0x80, 0x80}, 0x80},
                                                        {{0xAE, 0x57}, 0x2E57},
                                                        {{0xBF, 0xFF}, 0x3FFF},
                                                        {{0xC0, 0x00, 0x40, 0x00}, 0x4000},
                                                        {{0xDF, 0xFF, 0xFF, 0xFF}, 0x1FFFFFFF}};
    for (const auto& [blob, value] : unsigned_cases) EXPECT_EQ(BlobReader(blob).compressed(), value);

    const std::pair<Blob, int32_t> signed_cases[] = {{{0x06}, 3},
                                                     {{0x7B}, -3},
                                                     {{0x80, 0x80}, 64},
                                                     {{0x01}, -64},
                                                     {{0xC0, 0x00, 0x40, 0x00}, 8192},
                                                     {{0x80, 0x01}, -8192},
                                                     {{0xDF, 0xFF, 0xFF, 0xFE}, 268435455},
                                                     {{0xC0, 0x00, 0x00, 0x01}, -268435456}};
    for (const auto& [blob, value] : signed_cases) EXPECT_EQ(BlobReader(blob).compressed_signed(), value);
}

TEST(BlobReader, RefusesWhatIsCutShortOrInvalid) {
    for (const Blob& blob : {Blob{}, Blob{0x80}, Blob{0xC0, 0, 0}, Blob{0xE0, 0, 0, 0}}) {
        EXPECT_THROW(BlobReader(blob).compressed(), BadImage);
    }
    EXPECT_THROW(BlobReader(Blob{0x7F, 1, 2}).count(), BadImage);
    EXPECT_THROW(BlobReader(Blob{0x07}).type_token(), BadImage);
    EXPECT_THROW(BlobReader(Blob{0x06, 0x08}).method_header(), BadImage);
}

TEST(BlobReader, SkipsExactlyOneType) {
    const Blob types[] = {
        {0x08},
        {0x1F, 0x49, 0x10, 0x11, 0x08},              // modreq, byref, valuetype
        {0x15, 0x12, 0x49, 2, 0x13, 0, 0x1D, 0x0E},  // C<!0, string[]>
        {0x14, 0x08, 2, 1, 5, 2, 0, 0x7B},           // int32[5,-3...]
        {0x1B, 0x00, 2, 0x01, 0x18, 0x0F, 0x01},     // method void *(native int, void*)
    };
    for (Blob blob : types) {
        blob.push_back(0x42);
        BlobReader in(blob);
        in.skip_type();
        EXPECT_EQ(in.rest().size(), 1U);
    }
}

TEST(BlobReader, RefusesEndlessNesting) {
    Blob pointers(1'000'000, static_cast<uint8_t>(ElementType::ptr));
    pointers.push_back(0x08);
    EXPECT_THROW(BlobReader(pointers).skip_type(), BadImage);
}

TEST(BlobReader, TellsNullFromEmptyStrings) {
    Blob blob{0xFF, 0, 2, 'h', 'i'};
    BlobReader in(blob);
    EXPECT_EQ(in.serialized_string().data(), nullptr);
    EXPECT_NE(in.serialized_string().data(), nullptr);
    EXPECT_EQ(in.serialized_string(), "hi");
}

TEST(MethodBody, TakesTheNarrowestFormThatHoldsIt) {
    Blob code(63);
    EXPECT_EQ(write_method_body({code}).size(), 1U + 63);
    EXPECT_EQ(write_method_body({.code = code, .max_stack = 9}).size(), 12U + 63);
    code.resize(64);
    EXPECT_EQ(write_method_body({code}).size(), 12U + 64);

    ExceptionClause clause{ClauseKind::finally, 0, 255, 255, 1};
    EXPECT_EQ(write_method_body({code, std::vector(20, clause)}).size(), 12U + 64 + 4 + 20 * 12);
    EXPECT_EQ(write_method_body({code, std::vector(21, clause)}).size(), 12U + 64 + 4 + 21 * 24);
    clause.try_length = 256;
    Blob stored = write_method_body({code, {clause}});
    EXPECT_EQ(stored.size(), 12U + 64 + 4 + 24);
    EXPECT_EQ(read_method_body(stored).clauses.at(0).try_length, 256U);
}

TEST(MethodBody, RefusesEveryTruncation) {
    Blob code(5);
    Blob stored = write_method_body({code, {{ClauseKind::fault, 0, 1, 1, 1}}});
    for (size_t size = 0; size < stored.size(); ++size) {
        EXPECT_THROW(read_method_body(Bytes(stored).first(size)), BadImage) << size;
    }
}

}  // namespace
}  // namespace kiln::metadata
