"""What an audit says of its input is in the words of the medium, and a user's words stay."""

import re

import pandas as pd
import pytest

import evenface
from audit.nouns import NOUNS
from audit.record.comparison import as_table
from audit.record.notes import Note, NoteCode
from evenface.readers.sets.video_set import read_video_set
from tests.support.tables import clustered

OF_VIDEO = re.compile(r"video|face|\bbod(y|ies)|film|person|people", re.IGNORECASE)


def make_untidy():
    """Rows that make several notices and cautions, under the headings of a voice corpus."""
    table = clustered(people=(8, 6), each=3)[["video", "face_id", "face_race", "label", "score"]]
    table.columns = ["utterance", "speaker_id", "accent", "key", "score"]
    table["key"] = table["key"].map({"real": "bonafide", "fake": "spoof"})
    table.loc[:2, "speaker_id"] = None
    table["date"] = ["2025-01-01"] * (len(table) - 2) + [None] * 2
    two = [table.assign(detector="one"), table[5:].assign(detector="two", score=0.9)]
    return pd.concat(two, ignore_index=True)


def tell(table, **options):
    people = pd.DataFrame({"speaker": ["p1", "absent"], "age": [30, 40]})
    results = evenface.audit(table, labels=people, measures="fpr_ratio", **options)
    record = results.run.record
    return record, [*record.warnings, *record.provenance.notices]


def test_voice_is_clips_of_speakers():
    record, said = tell(make_untidy(), groups="accent", medium="voice")
    assert record.provenance.medium == "voice"
    assert [line for line in said if OF_VIDEO.search(line)] == []
    assert "two has no row for 5 of 84 clips. They count as no answer." in said
    assert "1 speaker in the table of speakers appears in no clip." in said
    assert "two gave every clip the same score, 0.9." in said
    counts = record.overview.splits["all"]
    assert (counts.real, counts.fake, record.overview.unit) == (42, 42, "person")


def test_a_users_words_are_never_changed():
    table = make_untidy().replace({"two": "a video of people"}).assign(video_clip="person")
    _, said = tell(table, groups="video_clip", medium="image")
    assert "a video of people has no row for 5 of 84 images. They count as no answer." in said
    assert "video_clip has one group only, person: nothing to compare." in said
    note = Note.of(NoteCode.TOO_FEW_PEOPLE, side="video people", people=2, needed=3)
    assert note.word(NOUNS["voice"]).startswith("too few speakers: video people rests on 2,")


def test_the_notes_of_results_take_the_nouns():
    table = clustered(people=(4, 4), each=2)[["video", "label", "score", "face_race"]]
    record = evenface.audit(table, groups="race", medium="voice", measures="fpr_ratio").run.record
    (note,) = as_table(record.primary, record.nouns)["note"]
    assert "no speaker ids, so clips were taken as independent" in note


def test_an_utterance_beside_a_files_name_is_what_was_said():
    table = make_untidy().assign(wav=lambda t: t["utterance"] + ".wav", utterance="good morning")
    record, _ = tell(table, medium="voice")
    assert record.provenance.reading.tables[0].columns["wav"] == "video"


@pytest.mark.parametrize("suffix", ["jpg", "wav"])
def test_a_column_of_pictures_or_sounds_is_not_said_to_be_of_video(tmp_path, suffix):
    (tmp_path / f"a.{suffix}").touch()
    (tmp_path / "manifest.csv").write_text(f"asset,label\na.{suffix},real\n")
    notices = read_video_set(tmp_path).notices
    assert "The column asset is read as the names of the files." in notices


def test_another_medium_is_refused():
    with pytest.raises(evenface.InputError, match="'video', 'image' or 'voice'"):
        evenface.audit(make_untidy(), medium="audio")
