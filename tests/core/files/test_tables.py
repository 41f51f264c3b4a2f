import csv

from plausible.core.files.tables import write_table


def test_names_stay_text_and_numbers_stay_numbers(tmp_path):
    taken = [
        "=1+1",
        "+A",
        "-A",
        "@A",
        " =A",
        "007",
        "TRUE",
        "Mar-1",
        "1 Sept",
        "2 PM",
        "$5",
        "#N/A",
    ]
    names = [*taken, 'A, "B"', "球", "Marble 1", "May", "Ball.001"]
    write_table(tmp_path / "out.csv", ["name", "x"], [[name, -1.5] for name in names])
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))[1:]
    assert [row[0] for row in rows] == [f"'{name}" for name in taken] + names[len(taken) :]
    assert {row[1] for row in rows} == {"-1.5"}
