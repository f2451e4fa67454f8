#!/usr/bin/env python3
"""Runs the debugger's tests, which drive `kiln debug` with the client that VS Code's own adapters are tested with.

The argument is a pattern for the names of the tests to run.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "scripts"))

import project  # noqa: E402

SKIPPED = 77


def installed_client() -> Path | None:
    """The folder of modules that has the client; None if npm cannot get it."""
    manifest = HERE / "package.json"
    folder = project.CACHE / "npm" / project.digest(manifest.read_bytes())
    if not (folder / "node_modules/.package-lock.json").is_file():
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(manifest, folder)
        command = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--fetch-retries=0"]
        if subprocess.run(command, cwd=folder).returncode != 0:
            return None
    return folder / "node_modules"


def main() -> int:
    if not shutil.which("node") or not shutil.which("npm"):
        print("skipped: the debugger's tests need Node.js and npm")
        return SKIPPED
    modules = installed_client()
    if modules is None:
        print("skipped: npm cannot install @vscode/debugadapter-testsupport")
        return SKIPPED
    variables = {"NODE_PATH": str(modules), "KILN": str(project.KILN), "KILN_BUILD_DIR": str(project.BUILD),
                 "EMULATOR": json.dumps([str(word) for word in project.EMULATOR]), "KILN_SYSTEM": project.SYSTEM}
    options = [f"--test-name-pattern={pattern}" for pattern in sys.argv[1:]]
    return max(subprocess.run(["node", *options, file], env=os.environ | variables).returncode
               for file in sorted(HERE.glob("*.test.js")))


if __name__ == "__main__":
    sys.exit(main())
