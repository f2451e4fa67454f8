#!/usr/bin/env python3
"""Unpacks the .zip of a Windows build, and uses it under wine as other projects would."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent.parent / "scripts"))

from project import BUILD, EMULATOR, ROOT, compile_csharp  # noqa: E402

GREETING = "Hello from kiln!\n"
SYSTEM_LIBRARIES = re.compile(
    r"(advapi32|api-ms-win-.*|bcrypt|kernel32|msvcrt|ntdll|ole32|oleaut32|shell32|ucrtbase|user32|ws2_32)\.dll")

# What the host for Microsoft's ABI takes from the system.
IMPORTS = {
    "kernel32": "GetTickCount64",
    "ntdll": "__chkstk",
    "ucrtbase": "_itoa _strdup abort exit free malloc puts strcmp strlen",
    "vcruntime140": "_CxxThrowException __CxxFrameHandler3 __RTDynamicCast __std_terminate _purecall memchr memcmp "
                    "memcpy memmove memset",
    "msvcp140": "?__ExceptionPtrCopy@@YAXPEAXPEBX@Z ?__ExceptionPtrCreate@@YAXPEAX@Z "
                "?__ExceptionPtrCurrentException@@YAXPEAX@Z ?__ExceptionPtrRethrow@@YAXPEBX@Z",
}


def output_of(*command: str | Path, **variables: str) -> str:
    result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, env=os.environ | variables, timeout=600)
    assert result.returncode == 0, f"{command[:2]} gave {result.returncode}:\n{result.stdout}{result.stderr}"
    return result.stdout


class Package(unittest.TestCase):
    folder: Path
    prefix: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="kiln package ")))
        output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", cls.folder)
        archive, = cls.folder.glob("*.zip")
        with zipfile.ZipFile(archive) as package:
            package.extractall(cls.folder)
        cls.prefix = archive.with_suffix("")

    def run_host(self, *command: str | Path) -> str:
        return output_of(*EMULATOR, *command, WINEPATH=str(self.prefix / "bin"))

    def test_needs_only_the_system_and_exports_only_c(self) -> None:
        for name in ("kiln.dll", "kiln.exe"):
            listing = output_of("llvm-readobj", "--coff-imports", self.prefix / "bin" / name)
            needed = re.findall(r"name: (.*)", listing.lower())
            self.assertIn("kernel32.dll", needed)
            self.assertNotIn("AddVectoredExceptionHandler", listing)
            self.assertEqual([library for library in needed if not SYSTEM_LIBRARIES.fullmatch(library)], [])
        exports = re.findall(r"Name: (.+)", output_of("llvm-readobj", "--coff-exports", self.prefix / "bin/kiln.dll"))
        self.assertIn("kiln_runtime_new", exports)
        self.assertEqual([name for name in exports if not name.startswith("kiln_")], [])

    def test_cmake_finds_it(self) -> None:
        build = self.folder / "found"
        output_of("cmake", "-S", HERE, "-B", build, "-G", "Ninja", f"-Dkiln_DIR={self.prefix}/lib/cmake/kiln",
                  "-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_EXE_LINKER_FLAGS=-static",
                  "-DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc-posix",
                  "-DCMAKE_CXX_COMPILER=x86_64-w64-mingw32-g++-posix")
        output_of("cmake", "--build", build, "--target", "toolkit_host", "c_host")
        self.assertEqual(self.run_host(build / "toolkit_host.exe"), "44\n")
        self.assertEqual(self.run_host(build / "c_host.exe", compile_csharp(ROOT / "examples/hello.cs")), GREETING)

    def test_a_host_of_microsofts_abi(self) -> None:
        clang = Path(output_of("clang++", "-print-resource-dir").strip())
        headers = [clang.parents[2] / "include/c++/v1", clang / "include", "/usr/x86_64-w64-mingw32/include"]
        compiler = ["clang++", "--target=x86_64-pc-windows-msvc", "-std=c++20", "-fgnuc-version=12", "-nostdinc++",
                    *(f"-isystem{folder}" for folder in headers), "-D_UCRT", "-D__USE_MINGW_ANSI_STDIO=0",
                    "-D_LIBCPP_NO_VCRUNTIME", "-D_LIBCPP_DISABLE_EXTERN_TEMPLATE",
                    "-D_LIBCPP_DISABLE_VISIBILITY_ANNOTATIONS", "-c"]
        inputs = [self.folder / "host.obj", self.folder / "support.obj", self.prefix / "lib/kiln.lib"]
        output_of(*compiler, "-Wall", "-Wextra", "-Werror", "-pedantic-errors", "-Wno-language-extension-token",
                  "-include", HERE / "msvc/prelude.hpp", f"-I{self.prefix}/include", ROOT / "tests/c_bridge/host.cxx",
                  "-o", inputs[0])
        output_of(*compiler, HERE / "msvc/support.cxx", "-o", inputs[1])
        for name, symbols in IMPORTS.items():
            definition = self.folder / f"{name}.def"
            definition.write_text("\n".join([f"LIBRARY {name}.dll", "EXPORTS", *symbols.split()]))
            inputs.append(definition.with_suffix(".lib"))
            output_of("llvm-dlltool", "-m", "i386:x86-64", "-d", definition, "-l", inputs[-1])
        output_of("lld-link", "/nodefaultlib", "/subsystem:console", f"/out:{self.folder}/host.exe", *inputs)
        self.assertEqual(self.run_host(self.folder / "host.exe"), "")

    def test_a_packed_program_needs_no_installation(self) -> None:
        hello, packed = compile_csharp(ROOT / "examples/hello.cs"), self.folder / "packed"
        output_of(*EMULATOR, BUILD / "kiln.exe", "pack", hello, "--output", packed)
        moved = Path(shutil.move(packed, self.folder / "moved"))
        self.assertEqual([path.name for path in moved.glob("*.dll")], [hello.name])
        self.assertLess((moved / "kiln.exe").stat().st_size, (BUILD / "kiln.exe").stat().st_size)
        self.assertEqual(output_of(*EMULATOR, moved / "kiln.exe", "run", moved / hello.name,
                                   DOTNET_ROOT_X64="C:\\absent", DOTNET_ROOT="C:\\absent"), GREETING)


if __name__ == "__main__":
    unittest.main()
