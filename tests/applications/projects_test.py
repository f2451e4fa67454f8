#!/usr/bin/env python3
"""Runs folders, project files and source that names packages, and ships the compiler."""

import shutil
import unittest
from pathlib import Path

from applications_test import SDK, run, succeed, temporary_folder
from feed import write_package
from project import KILN  # applications_test has put it on the path

PROJECT = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>{}</PropertyGroup></Project>"""
# Only the test's own folder is a source of packages.
SOURCES = """<configuration>
  <packageSources><clear /><add key="feed" value="feed" /></packageSources>
  <config><add key="globalPackagesFolder" value="restored" /></config>
</configuration>"""


class Projects(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(temporary_folder())).resolve()
        self.kiln: list[str | Path] = ["env", f"KILN_CACHE={self.folder}/the cache", KILN]
        self.write("nuget.config", SOURCES)
        (self.folder / "feed").mkdir()

    def write(self, name: str, text: str, encoding: str = "utf-8") -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding)
        return path

    def assert_prints(self, program: Path, expected: str) -> None:
        result = run(*self.kiln, "run", program)
        self.assertEqual((result.stderr, result.stdout, result.returncode), ("", expected + "\n", 0))

    def assert_fails(self, program: Path, part: str) -> None:
        result = run(*self.kiln, "run", program)
        self.assertEqual(result.returncode, 2)
        self.assertIn(part, result.stderr)

    def test_folder(self) -> None:
        app = self.write("my app/Program.cs", "Console.WriteLine(Part.Text + Other.Here());", "utf-8-sig").parent
        self.write("my app/Part.cs", 'class Part {\r\n  public const string Text = "é ";\r\n}', "utf-16")
        other = self.write("my app/a, b=c/Part.cs", """class Other {
            public static string Here() => Of();
            static string Of([System.Runtime.CompilerServices.CallerFilePath] string p = "") => p; }""")
        self.write("my app/obj/Stale.cs", "not C#")
        self.assert_prints(app, f"é {other}")
        other.write_text("class Other { }\nclass Part { }")
        self.assert_fails(app, f"{other}(2,7): error CS0101")

    def test_project_file(self) -> None:
        project = self.write("app/app.csproj", PROJECT.format(
            "<OutputType>Exe</OutputType><TargetFrameworks>net10.0</TargetFrameworks><AssemblyName>Other</AssemblyName>"
            "<UseAppHost>false</UseAppHost>"))
        source = self.write("app/Program.cs", "System.Console.WriteLine(typeof(Program).Assembly.GetName().Name);")
        self.assert_prints(project, "Other")
        source.write_text("return absent;")
        self.assert_fails(project.parent, f"{source}(1,8): error CS0103")

    def test_package(self) -> None:
        write_package(self.folder / "feed", "Newtonsoft.Json", "13.0.0",
                      {"lib/net6.0/Newtonsoft.Json.dll": (SDK / "Newtonsoft.Json.dll").read_bytes()})
        program = self.write("app/it's 100%.cs", """#:package Newtonsoft.Json@13.0.0
            #:property Product=Things & more
            Console.WriteLine(Newtonsoft.Json.JsonConvert.SerializeObject(new[] { Here() }));
            static string Here([System.Runtime.CompilerServices.CallerFilePath] string p = "") => p;""")
        self.assert_prints(program, f'["{program}"]')
        shutil.rmtree(self.folder / "restored")
        (self.folder / "feed/Newtonsoft.Json.13.0.0.nupkg").unlink()
        self.assert_prints(program, f'["{program}"]')  # from the cache
        self.assert_fails(self.write("absent.cs", "#:package Absent@1.0.0\nreturn;"), "NU1101")

    def test_other_project(self) -> None:
        self.write("library/library.csproj", PROJECT.format("<TargetFramework>net10.0</TargetFramework>"))
        program = self.write("app/Program.cs", "#:project ../library\nConsole.WriteLine(Library.Value);")
        for value in (1, 2):
            self.write("library/Library.cs", f"public class Library {{ public static int Value = {value}; }}")
            self.assert_prints(program.parent, str(value))

    def test_packed_compiler_needs_no_sdk(self) -> None:
        packed = self.folder / "packed"
        succeed(KILN, "pack", "--compiler", "-o", packed)
        program = self.write("app/Program.cs", """using System.Text.Json.Serialization;
            var name = System.Xml.Linq.XElement.Parse("<door />").Name.LocalName;
            Console.WriteLine(System.Text.Json.JsonSerializer.Serialize(new Item(name), Context.Default.Item));
            record Item(string Name);
            [JsonSerializable(typeof(Item))] partial class Context : JsonSerializerContext;""")
        self.kiln = ["env", "-i", "DOTNET_ROOT=/absent", packed / "kiln"]
        self.assert_prints(program.parent, '{"Name":"door"}')

        for file in (packed / "framework/compiler").iterdir():
            if not file.name.startswith("Microsoft.CodeAnalysis."):
                file.unlink()
        self.assert_prints(self.write("plain.cs", "Console.WriteLine(6 * 7);"), "42")


if __name__ == "__main__":
    unittest.main()
