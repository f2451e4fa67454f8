#!/usr/bin/env python3
"""libkiln.so as another language sees it: through ctypes, with no header and no shim."""

import ctypes
import os
import re
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int64, c_size_t, c_uint32, c_void_p
from functools import partial
from pathlib import Path
from typing import Any

LIBRARY = Path(os.environ.get("KILN_BUILD_DIR", "build")).resolve() / "libkiln.so"
NULL, I32, I64, F64, STRING = 0, 7, 9, 12, 14


class Text(ctypes.Structure):
    _fields_ = [("data", c_char_p), ("size", c_size_t)]


class Content(ctypes.Union):
    _fields_ = [("string", Text), ("i32", ctypes.c_int32), ("i64", c_int64), ("f64", c_double)]


class Value(ctypes.Structure):
    _fields_ = [("kind", c_uint32), ("owned", c_uint32), ("content", Content)]


def declarations(header: Path) -> dict[str, tuple[str, list[str]]]:
    """Each function's result and parameters."""
    found = re.findall(r"^KILN_API ([^(;]*?) ?(kiln_\w+)\(([^;]*)\);", header.read_text(), re.MULTILINE)
    return {name: (result, [" ".join(part.split()) for part in parameters.split(",")])
            for result, name, parameters in found}


kiln = ctypes.CDLL(str(LIBRARY))
kiln.kiln_error_message.restype = c_char_p
kiln.kiln_error_new.restype = c_void_p


class KilnError(Exception):
    pass


def checked(name: str, result_type: Any, *arguments: Any) -> Any:
    error = c_void_p()
    result = ctypes.CFUNCTYPE(result_type)((name, kiln))(*arguments, byref(error))
    if error:
        message = kiln.kiln_error_message(error).decode()
        kiln.kiln_error_free(error)
        raise KilnError(message)
    return c_void_p(result) if result_type is c_void_p else result


def to_value(item: int | float | str | None) -> Value:
    if isinstance(item, str):
        return Value(STRING, 0, Content(string=Text(item.encode(), len(item.encode()))))
    if isinstance(item, float):
        return Value(F64, 0, Content(f64=item))
    return Value() if item is None else Value(I64, 0, Content(i64=item))


def from_value(value: Value) -> Any:
    if value.kind == STRING:
        return value.content.string.data.decode()
    return None if value.kind == NULL else getattr(value.content, {I32: "i32", I64: "i64", F64: "f64"}[value.kind])


class Script(unittest.TestCase):
    def load(self, path: bytes) -> None:
        self.runtime = checked("kiln_runtime_new", c_void_p, None)
        self.addCleanup(kiln.kiln_runtime_free, self.runtime)
        self.assembly = checked("kiln_load", c_void_p, self.runtime, path)

    def call(self, name: str, *items: int | float | str | None) -> Any:
        method = checked("kiln_find_method", c_void_p, self.assembly, name.encode())
        values, result = [to_value(item) for item in items], Value()
        checked("kiln_call", c_bool, method, None, (Value * len(items))(*values), c_size_t(len(items)), byref(result))
        converted = from_value(result)
        kiln.kiln_value_release(byref(result))
        return converted

    def test_calls(self) -> None:
        self.load(b"tests/api/reflection.cs")
        self.assertEqual(self.call("Calls.Add", 2, 3), 5)
        items: list[int | float | str | None] = ["héllo", 1.5, 1 << 40, None]
        for item in items:
            self.assertEqual(self.call("Calls.Echo", item), item)
        with self.assertRaisesRegex(KilnError, "InvalidOperationException"):
            self.call("Calls.Fail")
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(partial(self.call, "Calls.Add", 1), range(200))), list(range(1, 201)))

    def test_host_functions(self) -> None:
        greeted: list[str] = []

        def log(data: int, arguments: Any, count: int, result: Any) -> Any:
            greeted.append(from_value(arguments[0]))
            return kiln.kiln_error_new(b"enough") if len(greeted) > 1 else None

        self.load(b"examples/call_csharp.cs")
        function = ctypes.CFUNCTYPE(c_void_p, c_void_p, POINTER(Value), c_size_t, POINTER(Value))(log)
        checked("kiln_bind", c_bool, self.runtime, b"void Log(string)", function, None, None)
        player_type = checked("kiln_find_type", c_void_p, self.assembly, b"Game.Player")
        name, word, result = to_value("Ada"), to_value("Hi"), Value()
        player = checked("kiln_type_create", c_void_p, player_type, byref(name), c_size_t(1))
        checked("kiln_object_call", c_bool, player, b"Greet", byref(word), c_size_t(1), byref(result))
        self.assertEqual((from_value(result), greeted), ("Hi, Ada!", ["Ada is greeted\n"]))
        kiln.kiln_value_release(byref(result))
        with self.assertRaisesRegex(KilnError, "^enough$"):
            checked("kiln_object_call", c_bool, player, b"Greet", byref(word), c_size_t(1), None)
        kiln.kiln_object_free(player)


class Library(unittest.TestCase):
    def test_exports_what_the_headers_declare_and_nothing_else(self) -> None:
        listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", LIBRARY], text=True)
        declared = {name for header in Path("include/kiln").glob("*.h") for name in declarations(header)}
        exported = {line.split()[-1] for line in listing.splitlines()}
        self.assertEqual({name for name in exported if not re.match(r"kiln_cpp\d+_", name)}, declared)

    def test_every_function_survives_null_arguments(self) -> None:
        for name, (result, parameters) in declarations(Path("include/kiln/kiln.h")).items():
            if name in ("kiln_runtime_new", "kiln_declare_stack", "kiln_object_copy"):
                continue  # NULL is valid for all of their arguments
            with self.subTest(name):
                nulls = [c_double() if parameter.startswith("double ") else None for parameter in parameters]
                if parameters[-1] != "kiln_error** error":
                    ctypes.CFUNCTYPE(None)((name, kiln))(*nulls)
                    continue
                with self.assertRaisesRegex(KilnError, "the argument `.*` is NULL"):
                    checked(name, c_void_p, *nulls[:-1])
                self.assertFalse(ctypes.CFUNCTYPE(c_bool if result == "bool" else c_void_p)((name, kiln))(*nulls))

    def test_options_can_grow(self) -> None:
        def new_runtime(size: int, last_word: int = 0) -> None:
            words = (c_size_t * 64)(size)
            words[63] = last_word
            kiln.kiln_runtime_free(checked("kiln_runtime_new", c_void_p, ctypes.cast(words, POINTER(c_size_t))))

        new_runtime(16, last_word=1)
        new_runtime(512)
        with self.assertRaisesRegex(KilnError, "members that kiln .* does not have"):
            new_runtime(512, last_word=1)
        with self.assertRaisesRegex(KilnError, r"set it to sizeof\(kiln_options\)"):
            new_runtime(0)


if __name__ == "__main__":
    unittest.main()
