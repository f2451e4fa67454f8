#!/usr/bin/env python3
"""The code cache, as `kiln run` uses it: whatever happens to it or to the program, the result stays right."""

import os
import random
import re
import resource
import shutil
import stat
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent.parent / "scripts"))

from program_builder import build_program  # noqa: E402
from project import EMULATOR, KILN, SYSTEM  # noqa: E402

PROGRAM = build_program(HERE / "cached/program.cs", ["shapes.cs"], [])
REBUILT_LIBRARY = build_program(HERE / "cached/program.cs", ["second/shapes.cs"], []).parent / "second/shapes.dll"
USUAL = "sum 7000 size 4 scale 1 same False length 1 text b sign 1\n"


class CachedRuns(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.command = [KILN]
        self.cache = self.folder / "cache/code"
        self.framework_cache: Path | str = self.folder / "made/here/framework.kiln-code"
        self.program = shutil.copytree(PROGRAM.parent, self.folder / "program") / PROGRAM.name

    def start(self, *options: str, scale: str = "1", arguments: tuple[str, ...] = (),
              **settings: Any) -> subprocess.Popen[str]:
        environment = {**os.environ, "KILN_CACHE": str(self.cache.parent), "KILN_DEBUG": "foreground", "SCALE": scale,
                       "KILN_FRAMEWORK_CACHE": str(self.framework_cache)}
        return subprocess.Popen([*self.command, "run", "--stats", *options, self.program, *arguments], text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment, **settings)

    def expect(self, run: subprocess.Popen[str], expected: str = USUAL) -> tuple[int, int]:
        """Returns how many methods came from the cache, and how many did not."""
        output, figures = run.communicate()
        self.assertEqual((output, run.returncode), (expected, 0), figures)

        def total(pattern: str) -> int:
            return sum(map(int, re.findall(pattern, figures, re.MULTILINE)))

        self.compiled = total(r"^cached .* (\d+) compiled")
        return total(r"^cached +(\d+)") + self.compiled, total(r"^(?:interpreted|compiled) +(\d+)")


class Cache(CachedRuns):
    def files(self) -> list[Path]:
        return sorted(self.cache.iterdir())

    def fill(self) -> Path:
        self.assertEqual(self.expect(self.start())[0], 0)
        [file] = self.files()
        return file

    def test_the_second_run_prepares_and_compiles_little(self) -> None:
        self.fill()
        cached, fresh = self.expect(self.start())
        self.assertGreater(cached, 5 * fresh)
        self.assertGreater(self.compiled, 0)

    def test_no_cache_neither_reads_nor_writes(self) -> None:
        self.expect(self.start("--no-cache"))
        self.assertFalse(self.cache.exists())
        self.fill()
        self.assertEqual(self.expect(self.start("--no-cache"))[0], 0)

    def test_folded_statics_may_differ(self) -> None:
        for tier in ["auto", "jit"]:
            for _ in range(2):
                self.expect(self.start("--tier", tier))
                self.expect(self.start("--tier", tier, scale="3"),
                            "sum 21000 size 4 scale 3 same True length 3 text bbb sign -1\n")

    def test_a_library_may_change_without_its_size_or_time(self) -> None:
        self.fill()
        library = self.program.with_name("shapes.dll")
        before = library.stat()
        library.write_bytes(REBUILT_LIBRARY.read_bytes())
        os.utime(library, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertEqual(library.stat().st_size, before.st_size)
        for _ in range(2):
            cached, fresh = self.expect(self.start(), USUAL.replace("7000 size 4", "9000 size 8"))
            self.assertGreater(cached, fresh)  # the framework's code still serves

    def test_a_library_that_has_gone_is_missed(self) -> None:
        self.fill()
        self.program.with_name("shapes.dll").unlink()
        self.assertIn("FileNotFoundException", self.start().communicate()[1])

    def test_damage_changes_nothing(self) -> None:
        file = self.fill()
        whole = file.read_bytes()
        chance = random.Random(1)
        damaged = [b"", whole[:7], whole[:len(whole) // 2], whole[:-1], whole + b"x", bytes(len(whole))]
        for start, count in [(0, 1), (0, 300), (len(whole) - 5000, 1), (len(whole) - 24, 1), (len(whole) - 24, 3)]:
            copy = bytearray(whole)
            for _ in range(count):
                copy[chance.randrange(start, len(whole) * 3 // 4 if start == 0 else len(whole))] ^= 0x10
            damaged.append(bytes(copy))
        for content in damaged:
            file.write_bytes(content)
            self.expect(self.start())
        self.assertGreater(self.expect(self.start())[0], 0)

    def test_it_is_private(self) -> None:
        file = self.fill()
        modes = [stat.S_IMODE(path.stat().st_mode) for path in (self.cache, file)]
        if SYSTEM == "windows":  # wine gives a file's group the rights of its owner
            self.assertEqual(modes[1] & stat.S_IRWXO, 0)
        else:
            self.assertEqual(modes, [0o700, 0o600])
        file.chmod(0o666)
        self.assertEqual(self.expect(self.start())[0], 0)

    def test_runs_may_overlap(self) -> None:
        for run in [self.start() for _ in range(6)]:
            self.expect(run)
        self.assertEqual(len(self.files()), 1)
        self.assertGreater(self.expect(self.start())[0], 0)

    def test_a_kill_in_mid_write_leaves_nothing(self) -> None:
        with self.start(arguments=("wait",), stdin=subprocess.PIPE) as run:
            assert run.stdout is not None
            self.assertEqual(run.stdout.readline(), USUAL)
            open_files = [os.readlink(each) for each in Path(f"/proc/{run.pid}/fd").iterdir()]
            self.assertTrue(any(path.startswith(str(self.cache)) for path in open_files), open_files)
            run.kill()
        deadline = time.monotonic() + 60
        while SYSTEM == "windows" and self.files() and time.monotonic() < deadline:
            time.sleep(0.01)  # wine's server closes the handles
        self.assertEqual(self.files(), [])
        self.assertEqual(self.expect(self.start())[0], 0)
        self.assertGreater(self.expect(self.start())[0], 0)

    @unittest.skipIf(SYSTEM == "windows", "the limit would end wine itself")
    def test_a_write_may_fail(self) -> None:
        self.expect(self.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3 << 20, 3 << 20)),
                               arguments=("more",)))
        self.assertEqual(self.files(), [])

    @unittest.skipIf(EMULATOR and SYSTEM == "linux", "the packed command is for another processor")
    def test_a_pack_ships_its_code(self) -> None:
        packed = self.folder / "packed"
        subprocess.run([KILN, "pack", self.program, "-o", packed, "--fill-cache"], check=True,
                       stdout=subprocess.DEVNULL, env={**os.environ, "SCALE": "1"})
        installed = shutil.copytree(packed, self.folder / "installed")
        shutil.rmtree(packed)
        [file] = (installed / "framework/code").iterdir()
        self.assertEqual(stat.S_IMODE(file.stat().st_mode) & 0o044, 0o044)
        self.command = [*EMULATOR, installed / ("kiln.exe" if SYSTEM == "windows" else "kiln")]
        self.program = installed / PROGRAM.name
        for _ in range(2):
            cached, fresh = self.expect(self.start())
            self.assertGreater(cached, 5 * fresh)
        shutil.rmtree(self.cache, ignore_errors=True)
        shutil.copyfile(REBUILT_LIBRARY, installed / "shapes.dll")
        self.expect(self.start(), USUAL.replace("7000 size 4", "9000 size 8"))
        with open(installed / "framework/System.Private.CoreLib.dll", "ab") as library:
            library.write(bytes(512))
        self.assertEqual(self.expect(self.start(), USUAL.replace("7000 size 4", "9000 size 8"))[0], 0)

    def test_the_folder_may_be_unusable(self) -> None:
        self.cache.parent.write_text("not a folder")
        self.expect(self.start())

    def test_the_oldest_files_go_and_others_stay(self) -> None:
        self.cache.mkdir(parents=True)
        (self.cache / "notes.txt").write_text("mine")
        for number in range(300):
            (self.cache / f"{number}.kiln-code").write_text("old")
        with open(self.cache / "large.kiln-code", "wb") as large:
            large.truncate(2 << 30)
        self.expect(self.start())
        names = [file.name for file in self.files()]
        self.assertLessEqual(len(names), 257)
        self.assertEqual(["notes.txt" in names, "large.kiln-code" in names], [True, False])
        self.assertGreater(self.expect(self.start())[0], 0)


class FrameworkCache(CachedRuns):
    def fill(self) -> Path:
        self.assertEqual(self.expect(self.start("--fill-framework-cache"))[0], 0)
        self.assertFalse(self.cache.exists())
        return Path(self.framework_cache)

    def first_run(self, *options: str, expected: str = USUAL, scale: str = "1") -> tuple[int, int]:
        shutil.rmtree(self.cache, ignore_errors=True)
        return self.expect(self.start(*options, scale=scale), expected)

    def test_it_serves_a_first_run_with_no_machine_code(self) -> None:
        self.fill()
        for tier in ["auto", "interp"]:
            cached, fresh = self.first_run("--tier", tier)
            self.assertGreater(cached, 3 * fresh)
            self.assertEqual(self.compiled, 0)
        self.assertEqual(self.first_run("--no-cache")[0], 0)

    def test_the_programs_own_cache_adds_to_it(self) -> None:
        file = self.fill()
        _, fresh_at_first = self.first_run()
        self.assertLess(self.expect(self.start())[1], fresh_at_first)
        file.unlink()
        self.assertGreater(self.expect(self.start())[0], 0)

    def test_the_program_that_filled_it_may_change(self) -> None:
        self.fill()
        shutil.copyfile(REBUILT_LIBRARY, self.program.with_name("shapes.dll"))
        self.first_run(scale="3", expected="sum 27000 size 8 scale 3 same True length 3 text bbb sign -1\n")

    def test_a_file_that_is_damaged_or_that_others_may_write_is_ignored(self) -> None:
        file = self.fill()
        whole = file.read_bytes()
        file.chmod(0o666)
        self.assertEqual(self.first_run()[0], 0)
        file.chmod(0o644)
        file.write_bytes(whole[:-1])
        self.assertEqual(self.first_run()[0], 0)
        file.write_bytes(bytes(len(whole) // 2) + whole[len(whole) // 2:])
        self.assertGreater(self.first_run()[0], 0)

    def test_a_file_of_other_settings_is_ignored(self) -> None:
        self.expect(self.start())
        [made] = self.cache.iterdir()
        self.framework_cache = made.rename(self.folder / made.name)
        self.assertEqual(self.first_run()[0], 0)

    def test_a_fill_that_cannot_work_says_why(self) -> None:
        for option, reason in [("--no-cache", "cannot go with"), ("--debuggable", "being debugged")]:
            self.assertIn(reason, self.start("--fill-framework-cache", option).communicate()[1])
        (self.folder / "made").write_text("not a folder")
        self.assertIn("cannot create", self.start("--fill-framework-cache").communicate()[1])

    @unittest.skipIf(EMULATOR or "KILN_SANITIZER" in os.environ, "this build fills none")
    def test_the_build_has_filled_one(self) -> None:
        self.framework_cache = ""
        cached, fresh = self.first_run()
        self.assertGreater(cached, 2 * fresh)


if __name__ == "__main__":
    unittest.main()
