"""What the parsers make of 7B models' raw replies. Whatever they leave is printed, to be read."""

from pathlib import Path

from benchmarks.validity.published import records
from diagnosis.method.answers import parse_answer
from diagnosis.method.statements import parse_statements


def replies(folder: Path) -> bool:
    unread = 0
    for record in (answers := records(folder, "answers")):
        parsed = parse_answer(
            record["text"], kind="choice" if record["choices"] else "short", choices=record["choices"]
        )
        unread += parsed is None
        print(f"{parsed!r} <- {record['text']!r} {record['choices'] or ''}")
    triplets = invented = missed = 0
    for record in (outputs := records(folder, "structuring_outputs")):
        statements = parse_statements(record["text"])
        triplets += len(statements)
        invented += sum(phrase not in record["text"].lower() for statement in statements for phrase in statement)
        for line in record["text"].splitlines():
            if not parse_statements(line):
                missed += line.count(",") >= 2 and line.rstrip().endswith(")")
                print(f"left: {line!r}")
    print(f"{len(answers) - unread} of {len(answers)} answers read")
    print(f"{triplets} triplets from {len(outputs)} replies; {invented} invented phrases; {missed} whole tuples left")
    return not (unread or invented or missed)
