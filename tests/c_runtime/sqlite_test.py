#!/usr/bin/env python3
"""The extension of examples/sqlite, in the system's sqlite3 shell."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

EXTENSION = Path(os.environ.get("KILN_BUILD_DIR", "build")).resolve() / "examples/kiln_sqlite"


def run(script: str | Path, sql: str) -> str:
    """What the shell prints, errors included, after the number of functions that it has loaded."""
    commands = f".load '{EXTENSION}'\n.mode quote\nSELECT kiln_load('{script}');\n{sql}"
    shell = subprocess.run(["sqlite3", ":memory:"], input=commands, text=True, timeout=300,
                           stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert shell.returncode in (0, 1), shell.stdout
    return shell.stdout


class Extension(unittest.TestCase):
    def check(self, script: str, cases: dict[str, str]) -> None:
        lines = run(script, "".join(f"SELECT {query};\n" for query in cases)).splitlines()
        self.assertEqual(lines[1:], list(cases.values()))

    def test_the_example(self) -> None:
        self.check("examples/sqlite/functions.cs", {
            "plus(2, 3), plus(2, NULL), plus('4', 1.0)": "5,NULL,5",
            "matches('kiln', '^k.*n$'), matches(NULL, 'a')": "1,NULL",
            "base64(x'00ff'), base64(NULL)": "'AP8=',NULL",
            "median(value) FROM generate_series(1, 10000)": "5000.5",
            "median(value) FROM generate_series(1, 10) WHERE value < 0": "NULL",
            "group_concat(m) FROM (SELECT median(value) m FROM generate_series(1, 6) GROUP BY value % 2)": "'4.0,3.0'",
        })

    def test_values(self) -> None:
        self.check("tests/c_runtime/sqlite.cs", {
            "narrow(-7), orminusone(NULL), orminusone(1 << 62), half(3), negate(5)": "-7,-1,4611686018427387904,1.5,0",
            "shout('é'), shout(12, '?'), shout(NULL), shout('', ''), first('éa')": "'É!','12?','!','','é'",
            "hex(shout(char(97, 0, 98), ''))": "'410042'",
            "size(x''), size(zeroblob(70000)), size('é'), size(NULL)": "0,70000,2,NULL",
            "backwards(x'010002'), backwards(x''), backwards(NULL), tail(x'01')": "X'020001',X'',NULL,X''",
            "same(1), same(1.5), same('a'), same(x'01'), same(NULL)": "1,1.5,'a',X'01',NULL",
            "joined(column1, column2) FROM (VALUES ('a', 2), (NULL, 1), ('b', NULL), ('c', 1))": "'aa-c'",
        })

    def test_errors_end_only_their_statement(self) -> None:
        cases = {
            "narrow(1 << 40)": "the long 1099511627776, which cannot be converted to System.Int32",
            "narrow('seven')": "a string, which cannot be converted",
            "narrow(1.5)": "the double 1.5",
            "twice(1 << 62)": "integer overflow",
            "first('')": "System.IndexOutOfRangeException",
            "joined('a', value) FROM generate_series(-1, 1)": "System.ArgumentOutOfRangeException",
            "strange()": "SQL has no value for a System.Version",
            "recurse(0)": "ran out of stack",
            "private(1)": "no such function",
            "kiln_load('tests/c_runtime/sqlite.cs')": "SQL already has a function Narrow",
            "kiln_load('absent.dll')": "absent.dll",
            "kiln_load(NULL)": "`path` is NULL",
        }
        output = run("tests/c_runtime/sqlite.cs", "".join(f"SELECT {query};\n" for query in [*cases, "narrow(42)"]))
        for message in cases.values():
            self.assertIn(message, output)
        self.assertIn("42", output.splitlines())

    def test_only_deterministic_functions_can_be_indexed(self) -> None:
        output = run("examples/sqlite/functions.cs", "CREATE TABLE t(a);\nCREATE INDEX good ON t(plus(a, 1));\n"
                     "CREATE INDEX bad ON t(base64(a));\nSELECT name FROM sqlite_schema WHERE type = 'index';\n"
                     "CREATE VIEW v AS SELECT kiln_load('x');\nSELECT * FROM v;\n")
        self.assertIn("'good'", output)
        self.assertNotIn("'bad'", output)
        self.assertIn("unsafe use of kiln_load", output)

    def test_a_file_with_an_unsuitable_method_adds_nothing(self) -> None:
        for method, message in {"void Two(int[] a) {}": "`static void C.Two(int[] a)` cannot be called from SQL",
                                "int Abs(int a) => a;": "SQL already has a function Abs"}.items():
            with tempfile.TemporaryDirectory() as folder:
                source = Path(folder) / "wrong.cs"
                source.write_text(f"public class C {{ public static int One() => 1; public static {method} }}")
                output = run(source, "SELECT one();\n")
            self.assertIn(message, output)
            self.assertIn("no such function: one", output)


if __name__ == "__main__":
    unittest.main()
