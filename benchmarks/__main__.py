"""Runs the benchmarks and prints each one's table: `python -m benchmarks [NAME...]`."""

import sys
from importlib import import_module

NAMES = (
    "words",
    "heuristics",
    "request_size",
    "context",
    "host_speed",
    "bridge",
    "daemon",
    "fingerprint",
    "checkpoints",
    "fleet",
    "weakening",
    "guard",
    "secrets",
    "plans",
    "daemon:measure_long",
)


def cell(value: object, unit: object) -> str:
    if value is None:
        return ""
    text = f"{value:,.6g}" if isinstance(value, int | float) and abs(value) < 1e6 else str(value)
    return f"{text}{unit}" if unit == "%" else f"{text} {unit}".strip()


def main(names: list[str]) -> None:
    if unknown := set(names) - set(NAMES):
        sys.exit(f"There is no benchmark {', '.join(unknown)}. There are: {', '.join(NAMES)}")
    for name in names or NAMES:
        module, _, function = name.partition(":")
        print(f"\n{name}\n\n| | Baseline | stackd | Target |\n|---|---|---|---|", flush=True)
        for row in getattr(import_module(f"benchmarks.{module}"), function or "measure")():
            figures = " | ".join(cell(row[key], row["unit"]) for key in ("baseline", "stackd"))
            print(f"| {row['name']} | {figures} | {row['target'] or ''} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
