"""Prints docs/reference.md from the program's own table of operations.

Usage: python3 tools/write_reference.py build/gpubatch > docs/reference.md
"""

import itertools
import json
import subprocess
import sys

HEADER = """\
# Reference of operations

`gpubatch ops` prints the same table; `tools/write_reference.py` writes this page from it.
[Expressions](expressions.md) has the syntax and types, [Arithmetic](arithmetic.md) the rounding,
and [operations/](operations) what each family streams and in which order it computes.
"""


def cell(text: str) -> str:
    return text.replace("|", "\\|")


def main() -> None:
    listing = subprocess.run([sys.argv[1], "ops", "--json"], capture_output=True, check=True)
    operations = json.loads(listing.stdout)["operations"]
    print(HEADER, end="")
    for group, rows in itertools.groupby(operations, lambda row: str(row["group"])):
        print(f"\n## {group.capitalize()}\n\n| written | gives |\n|---|---|")
        for row in rows:
            meaning = cell(row["help"]).replace("*", "\\*")
            print(f"| `{cell(row['signature'])}` | {meaning} |")


if __name__ == "__main__":
    main()
