"""Each command's time to its answer as a whole process, with an empty kernel cache and with a warm one."""

import os
import subprocess
import sys
import tempfile

COMMANDS = {
    "help": "--help",
    "list": "list",
    "check": "check rslmc",
    "law": "law rslmc --target logcosh --tau 0.5,0.25,0.125",
    "sample": "sample rslmc --target logcosh --tau 0.1 --chains 100000 --steps 100 --out x.npy",
    "bounds": "bounds rslmc --target double-well",
    "starts": "starts --target logcosh --chains 10000 --out x.npy",
    "tune": "tune rslmc --target logcosh --tolerance w1=1e-3",
    "compare": "compare rslmc lmc --target logcosh",
    "reproduce": "reproduce",
    "new-plugin": "new-plugin mine",
}


class Command:
    params, param_names = [list(COMMANDS), ["cold", "warm"]], ["command", "cache"]
    number, repeat, warmup_time = 1, (1, 3, 10.0), 0

    def setup(self, command, cache):
        self.cache = tempfile.TemporaryDirectory()
        if cache == "warm":
            self.time_command(command, cache)

    def teardown(self, *_):
        self.cache.cleanup()

    def time_command(self, command, _):
        words = [sys.executable, "-m", "verisamp", *COMMANDS[command].split()]
        environment = os.environ | {"VERISAMP_CACHE": self.cache.name}
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(words, cwd=folder, env=environment, check=True, capture_output=True)
