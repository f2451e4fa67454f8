#include "api/method_pattern.hpp"
#include "hosting/installation.hpp"
#include "inspect/fixtures.hpp"
#include "metadata/source_files.hpp"
#include "os/subprocess.hpp"

namespace kiln::inspect {
namespace {

using metadata::Image;
using metadata::Pdb;
using metadata::Table;

std::string reference_folder() { return hosting::find_sdk().reference_pack + "/ref/net10.0/"; }

std::string refusal(Blob bytes) {
    return error_of([&] { Image::from_bytes(std::move(bytes), "x.dll"); });
}

TEST(Image, NamesTheFileAndWhatIsWrongWithIt) {
    EXPECT_THROW(Image::open("no such.dll"), metadata::BadImage);
    EXPECT_EQ(error_of([] { Image::open("no such.dll"); }), "no such.dll: No such file or directory");
    EXPECT_EQ(error_of([] { Image::open("tests"); }), "tests: is a directory, not a file");
    EXPECT_EQ(refusal({}), "x.dll: the file is empty");
    EXPECT_EQ(refusal({0x7F, 'E', 'L', 'F'}), "x.dll: not a .NET assembly: not a PE file");

    constexpr size_t cli_directory = 24 + 96 + 14 * 8;  // from the PE signature, in a PE32 file
    Blob native = read_bytes(sample_path());
    std::fill_n(native.begin() + load_unaligned<uint32_t>(&native[0x3C]) + cli_directory, 8, 0);
    EXPECT_EQ(refusal(native), "x.dll: not a .NET assembly: a native PE file, without a CLI header");
}

TEST(Image, RefusesEveryTruncation) {
    Blob whole = read_bytes(sample_path());
    for (auto end = whole.begin() + 2; end < whole.end(); end += std::min<ptrdiff_t>(7, whole.end() - end)) {
        ASSERT_TRUE(contains(refusal({whole.begin(), end}), "x.dll: truncated"));
    }
}

TEST(Image, ChecksEveryToken) {
    auto image = Image::open(sample_path());
    uint32_t count = image->row_count(Table::type_def);
    EXPECT_NO_THROW(image->type_def(count));
    EXPECT_THROW(image->type_def(count + 1), metadata::BadImage);
    EXPECT_THROW(image->type_def(0), metadata::BadImage);
    EXPECT_TRUE(contains(error_of([&] {
                             image->type_def({Table::field, 1});
                         }),
                         "0x04000001 is not a row of the TypeDef"));
    EXPECT_FALSE(image->contains(metadata::Token(0x42000001)));
    EXPECT_THROW(image->user_string({Table::user_string, 0xFFFFFF}), metadata::BadImage);
}

TEST(Image, FindsTheEntryPointAndFieldData) {
    auto image = Image::open(sample_path());
    EXPECT_EQ(api::qualified_name(*image, image->entry_point()), "Café.Program.Main");
    metadata::Bytes data = image->field_data(image->field_rva(1).field(), 5);
    EXPECT_EQ(Blob(data.begin(), data.end()), (Blob{2, 3, 5, 7, 11}));
    EXPECT_FALSE(image->pe().is_pe32_plus() || image->pe().is_ready_to_run());
}

TEST(Image, TellsReferenceAssembliesAndFindsResources) {
    EXPECT_TRUE(Image::open(reference_folder() + "System.Runtime.dll")->is_reference_assembly());
    auto corelib = Image::open(find_framework() + "/System.Private.CoreLib.dll");
    EXPECT_FALSE(corelib->is_reference_assembly());
    EXPECT_TRUE(corelib->pe().is_pe32_plus() && corelib->pe().is_ready_to_run());
    metadata::Bytes strings =
        corelib->resource_data(corelib->find_resource("System.Private.CoreLib.Strings.resources"));
    EXPECT_EQ(load_unaligned<uint32_t>(strings.data()), 0xBEEFCACE);
    EXPECT_FALSE(corelib->find_resource("absent"));
}

TEST(Pdb, LocatesAnOffset) {
    auto image = Image::open(sample_path());
    auto pdb = Pdb::open_for(*image);
    metadata::Token guarded = api::match_methods(*image, "Guarded").at(0);
    EXPECT_EQ(pdb->locate(guarded, 2).value().line, 44U);
    EXPECT_EQ(pdb->locate(guarded, 1000).value().line, 48U);
    EXPECT_FALSE(pdb->locate(api::match_methods(*image, "Print").at(0), 0));
}

TEST(Pdb, BesideTheAssemblyIsUsedOnlyIfItIsOfTheSameBuild) {
    files::TemporaryDirectory folder;
    std::string path = folder.path() + "/a é.b.dll";
    files::copy(sample_path(), path);
    auto image = Image::open(path);
    EXPECT_FALSE(Pdb::open_for(*image));
    files::copy(pdb_path(sample_path()), pdb_path(path));
    EXPECT_TRUE(Pdb::open_for(*image));
    files::copy(pdb_path(assembly_for("tests/inspect/reference.cs")), pdb_path(path));
    EXPECT_FALSE(Pdb::open_for(*image));
    files::write(pdb_path(path), "Microsoft C/C++ MSF 7.00");
    EXPECT_FALSE(Pdb::open_for(*image));

    files::write(pdb_path(path), files::read(pdb_path(sample_path())).substr(0, 200));
    std::string text = whole_text(Assembly::open(path));
    EXPECT_TRUE(contains(text, "a é.b.pdb: truncated"));
    EXPECT_TRUE(contains(text, "ldc.i4 1000"));
}

TEST(Pdb, MayBeEmbeddedWithItsSource) {
    files::TemporaryDirectory folder;
    std::string source = folder.path() + "/tiny.cs", path = folder.path() + "/tiny.dll";
    std::string enough_to_compress = "//" + std::string(1000, '.');
    files::write(source,
                 "\xEF\xBB\xBF"
                 "class A { int F() => 1;\r\n  int G() => 2; }\r\n" +
                     enough_to_compress);
    hosting::Sdk sdk = hosting::find_sdk();
    ProcessResult result =
        run_process({sdk.dotnet, sdk.compiler, "-noconfig", "-target:library", "-debug:embedded", "-embed",
                     "-r:" + reference_folder() + "System.Runtime.dll", "-out:" + path, source});
    ASSERT_EQ(result.status, 0) << result.output;
    files::remove_all(source);

    std::string text = whole_text(Assembly::from_bytes(read_bytes(path)), {.show_source = true});
    EXPECT_TRUE(contains(text, "// tiny.cs:1: class A { int F() => 1;\n    IL_0000: ldc.i4.1\n"));
    EXPECT_TRUE(contains(text, "// tiny.cs:2: int G() => 2; }\n    IL_0000: ldc.i4.2\n"));

    const std::pair<uint32_t, const char*> wrong_sizes[] = {
        {100, "does not expand"}, {100'000'000, "impossible size"}, {UINT32_MAX, "cannot exceed 256 MiB"}};
    for (auto [size, cause] : wrong_sizes) {
        std::string bytes = files::read(path);
        store_unaligned(&bytes[bytes.find("MPDB") + 4], size);
        EXPECT_TRUE(contains(whole_text(Assembly::from_bytes({bytes.begin(), bytes.end()})), cause));
    }
}

}  // namespace
}  // namespace kiln::inspect
