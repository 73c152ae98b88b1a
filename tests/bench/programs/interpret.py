"""Keeps CPython's parser, compiler, regular expressions and containers busy for SECONDS."""

import ast
import difflib
import json
import pickle
import re
import sys
import time
from collections import Counter
from pathlib import Path


def work(text: str) -> None:
    tree = ast.parse(text)
    compile(tree, "module", "exec")
    words = Counter(re.findall(r"\w+", ast.unparse(tree)))
    pickle.loads(pickle.dumps(json.loads(json.dumps(sorted(words.items()), indent=1))))
    difflib.get_close_matches("interpreter", list(words)[:300])


def main(seconds: float) -> None:
    end = time.monotonic() + seconds
    while True:
        for path in sorted(Path(ast.__file__).parent.glob("*.py")):
            work(path.read_text(encoding="utf-8"))
            if time.monotonic() > end:
                return


main(float(sys.argv[1]))
