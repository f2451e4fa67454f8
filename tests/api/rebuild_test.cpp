// A build may overwrite a script's files while a runtime has them loaded.

#include "fixture.hpp"
#include "os/files.hpp"

namespace kiln {
namespace {

class Rebuild : public testing::Test {
protected:
    Rebuild() { install(assembly_for("tests/api/rebuilt.cs")); }

    /// Writes in place, as a compiler does.
    void install(const std::string& built) const {
        files::write(image, files::read(built));
        files::write(symbols, files::read(files::parent(built) + "/" + files::stem(built) + ".pdb"));
    }

    const files::TemporaryDirectory folder;
    const std::string image = folder.path() + "/rebuilt.dll", symbols = folder.path() + "/rebuilt.pdb";
    Runtime runtime;
};

TEST_F(Rebuild, KeepsTheCodeAndLinesThatItHas) {
    const Assembly script = runtime.load(image);
    const auto line = script.function<int()>("Rebuilt.Line");
    EXPECT_EQ(line(), 7);
    files::write(image, "");
    files::write(symbols, "");
    EXPECT_EQ(line(), 7);
    EXPECT_EQ(script.function<std::string()>("Rebuilt.Text")(), "first");
}

TEST_F(Rebuild, GivesNoLinesFromAnotherBuild) {
    const Assembly script = runtime.load(image);
    install(script_path());
    EXPECT_EQ(script.function<int()>("Rebuilt.Line")(), 0);
    EXPECT_EQ(script.function<std::string()>("Rebuilt.Text")(), "first");
}

TEST_F(Rebuild, GivesNoLinesFromHalfAFile) {
    const Assembly script = runtime.load(image);
    files::write(symbols, files::read(symbols).substr(0, 200));
    EXPECT_EQ(script.function<int()>("Rebuilt.Line")(), 0);
}

TEST_F(Rebuild, KeepsWhatTheScriptLoaded) {
    const Assembly other = runtime.load("tests/api/values.cs");
    const Object loaded = other.function<Object(std::string)>("System.Reflection.Assembly.LoadFrom")(image);
    files::write(image, "");
    const Object type = loaded.method<Object(std::string)>("GetType")("Rebuilt");
    EXPECT_EQ(type.get<std::string>("Name"), "Rebuilt");
}

TEST_F(Rebuild, RunsTheModuleInitialiserForTheHost) {
    EXPECT_EQ(runtime.load(image).type("Rebuilt").get<int>("Size"), 5);
}

}  // namespace
}  // namespace kiln
