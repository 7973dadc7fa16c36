import pandas as pd

import evenface


def test_the_datasheet_counts_people_and_names_leaks_gaps_and_thin_groups(tmp_path):
    rows = [
        ("train", "real", "ann", "A"),
        ("test", "real", "ann", "A"),
        ("test", "real", "bo", "A"),
        ("test", "fake", "cy", "A"),
        ("test", "fake", "di", "B"),
        ("test", "fake", "di", "B"),
        ("test", "real", "ed", ""),
    ]
    table = pd.DataFrame(rows, columns=["split", "label", "person", "race"])
    table.rename_axis("video").to_csv(tmp_path / "manifest.csv")
    text = evenface.datasheet(tmp_path / "manifest.csv", groups="race", out=tmp_path).read_text()
    for sentence in (
        "7 videos (4 real, 3 fake) of 5 people.",
        "| test | B | 1 | 0 | 2 | 100% |",
        "In both train and test: 1 person.",
        "The person’s race is unknown in 1 video.",
        "In test videos, race “B” has under 3 people, too few to test.",
        "“B” (100%)",
    ):
        assert sentence in text
