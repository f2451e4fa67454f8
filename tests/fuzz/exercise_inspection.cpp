#include <algorithm>
#include <kiln/inspect.hpp>

#include "cil/body.hpp"
#include "fuzz/exercise.hpp"
#include "metadata/pdb.hpp"
#include "support/error.hpp"
#include "support/unicode.hpp"

namespace kiln::fuzz {
namespace {

using namespace metadata;

template <class Step>
void allow_refusal(Step step) {
    try {
        step();
    } catch (const BadImage&) {
    } catch (const cil::InvalidProgram&) {
    }
}

void check_is_text(std::string_view text) {
    while (!text.empty()) {
        char32_t c = unicode::take_utf8(text);
        KILN_CHECK(c == '\n' || (c >= ' ' && c < 0x7F) || (c >= 0xA0 && c != unicode::invalid));
    }
}

/// What the runtime reads and a listing does not.
void read_as_runtime(const Image& image) {
    allow_refusal([&] { image.is_reference_assembly(); });
    allow_refusal([&] { image.find_resource("a"); });
    for (Token token : image.rows(Table::field_rva))
        allow_refusal([&] { image.field_data(image.field_rva(token).field(), 4); });
    for (Table table : {Table::param, Table::property, Table::event}) {
        for (Token token : image.rows(table)) allow_refusal([&] { image.owner_of(token); });
    }
    for (Token token : image.rows(Table::type_spec)) {
        allow_refusal([&] { image.reader(image.type_spec(token).signature()).skip_type(); });
    }
    for (Token token : image.rows(Table::custom_attribute)) allow_refusal([&] { image.attribute_type_name(token); });
}

/// Whatever decodes must encode, to the same instructions.
void check_round_trip(inspect::Body body, Bytes code) {
    try {
        std::vector<uint8_t> encoded = body.encode_code();
        KILN_CHECK(std::equal(encoded.begin(), encoded.end(), code.begin(), code.end()));
        std::vector<uint8_t> shortest = body.encode(inspect::Branches::shortest);
        KILN_CHECK(inspect::Body::decode(shortest).encode() == shortest);
    } catch (const Error& error) {
        fail<InternalError>("a valid body did not survive encoding: {}", error.what());
    }
}

}  // namespace

void exercise_listing(Bytes input) {
    std::unique_ptr<Image> image;
    allow_refusal([&] { image = Image::from_bytes({input.begin(), input.end()}, ""); });
    if (!image) return;
    read_as_runtime(*image);

    auto assembly = inspect::Assembly::from_bytes({input.begin(), input.end()});
    assembly.write_text(check_is_text, {.show_bytes = true});  // showing source would open the paths in the input
    std::vector<inspect::Method> methods = assembly.methods();
    for (const inspect::Method& method : methods) check_is_text(method.name());
    if (!methods.empty()) methods[input.back() % methods.size()].listing();  // the text has shown most of it
    try {
        assembly.methods("Box<T>.M?p");
    } catch (const Error& error) {
        KILN_CHECK(std::string_view(error.what()).starts_with("no method matches"));
    }
}

void exercise_pdb(Bytes input) {
    std::unique_ptr<Pdb> pdb;
    allow_refusal([&] { pdb = Pdb::from_bytes({input.begin(), input.end()}, ""); });
    if (!pdb) return;
    for (Token token : pdb->rows(Table::method_debug_information)) {
        allow_refusal([&] { pdb->locate({Table::method_def, token.row()}, 10); });
        allow_refusal([&] { pdb->local_names({Table::method_def, token.row()}); });
    }
    for (Token document : pdb->rows(Table::document)) {
        allow_refusal([&] { pdb->document_path(document); });
        allow_refusal([&] { pdb->embedded_source(document); });
    }
}

void exercise_body(Bytes input) {
    check_is_text(inspect::text_of(input));
    allow_refusal([&] { check_round_trip(inspect::Body::decode_code(input), input); });
    allow_refusal([&] { check_round_trip(inspect::Body::decode(input), read_method_body(input).code); });
}

}  // namespace kiln::fuzz
