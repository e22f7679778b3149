import gzip
import json

import pytest

from photale.errors import PhotaleError, UsageError
from photale.text.corpora import Story, read_captions, read_stories


def storylet(order, text):
    return [
        {
            "story_id": "7",
            "album_id": "a1",
            "photo_flickr_id": f"p{order}",
            "worker_arranged_photo_order": order,
            "original_text": text,
            "text": "[female] .",
        }
    ]


def read(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_stories(path))


@pytest.mark.parametrize(("name", "pack"), [("s.json", bytes), ("s.JSON.gz", gzip.compress)])
def test_vist_sentences_come_in_photo_order_with_their_original_text(tmp_path, name, pack):
    layout = {"annotations": [storylet(1, "She swam."), storylet(0, "Ann came.")]}
    assert read(tmp_path, name, pack(json.dumps(layout).encode())) == [
        Story("7", "a1", ["Ann came.", "She swam."], ["p0", "p1"])
    ]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_rocstories_csv_as_a_spreadsheet_saves_it(tmp_path, delimiter):
    text = '\ufeffstoryid|Sentence1|Sentence2\r\nx|"We sat, then ate."|A café.\r\n||\r\n'
    assert read(tmp_path, "roc.csv", text.replace("|", delimiter)) == [
        Story("x", None, ["We sat, then ate.", "A café."])
    ]


def test_a_cloze_story_gets_its_right_ending(tmp_path):
    text = (
        "InputStoryid,InputSentence1,RandomFifthSentenceQuiz1,RandomFifthSentenceQuiz2,"
        "AnswerRightEnding\nx,It rained.,We stayed dry.,We got wet.,2\n"
    )
    assert read(tmp_path, "cloze.csv", text)[0].sentences == ["It rained.", "We got wet."]


def test_csv_columns_may_come_in_any_order(tmp_path):
    assert read(tmp_path, "roc.csv", "sentence2,sentence1\nB.,A.\n")[0].sentences == ["A.", "B."]


def test_json_lines_need_only_sentences(tmp_path):
    full = '{"story_id": 5, "album_id": 9, "sentences": ["B."], "photo_ids": [3]}'
    assert read(tmp_path, "s.jsonl", f'{{"sentences": ["A."]}}\n\n{full}\n') == [
        Story("1", None, ["A."]),
        Story("5", "9", ["B."], ["3"]),
    ]


@pytest.mark.parametrize(
    "text",
    [
        'Dr. Lee came. "Hello!" We waved.\nIt was late.\n',
        'Dr. Lee\r\ncame. "Hello!"\r\nWe waved.\r\n \r\n\r\nIt was late.',
    ],
)
def test_plain_text_has_a_story_to_a_line_or_to_a_paragraph(tmp_path, text):
    assert [story.sentences for story in read(tmp_path, "s.txt", text)] == [
        ["Dr. Lee came.", '"Hello!"', "We waved."],
        ["It was late."],
    ]


def test_each_caption_is_a_story_without_its_repeats(tmp_path):
    path = tmp_path / "captions.json"
    path.write_text(json.dumps({"p": ["a dog.|a dog .", "a cat"]}))
    assert list(read_captions(path)) == [
        Story("p#0", None, ["a dog."], ["p"]),
        Story("p#1", None, ["a cat"], ["p"]),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("s.jsonl", '{"sentences": ["A."]}\n{oops', "line 2 is not JSON"),
        ("s.jsonl", '{"sentences": "A."}', "line 1 must be a list of strings"),
        ("s.jsonl", '{"sentences": ["A."], "photo_ids": []}', "one photo for each sentence"),
        ("s.jsonl", "\n", "holds no stories"),
        ("s.csv", "sentence1,AnswerRightEnding\nIt rained.,3\n", "line 2: the right ending is '3'"),
        ("s.json", "[]", "story-in-sequence"),
        ("s.json", '{"annotations": [[{}]]}', "lacks 'story_id'"),
        ("s.json.gz", gzip.compress(b'{"annotations": []}')[:-9], "ended before"),
        ("s.csv", "name,age\nAnn,3\n", "ROCStories' columns"),
        ("s.csv", "sentence1,sentence2\nWe sat, then ate.,Fine.\n", "line 2"),
        ("s.txt", "A café.".encode("cp1252"), "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, cause):
    with pytest.raises(PhotaleError, match=f"{name}: .*{cause}"):
        read(tmp_path, name, content)


def test_a_missing_file_and_an_unknown_format_are_refused(tmp_path):
    with pytest.raises(PhotaleError, match="No such file"):
        list(read_stories(tmp_path / "gone.txt"))
    with pytest.raises(UsageError, match="must end in"):
        list(read_stories(tmp_path / "stories.docx"))


def test_the_published_files_are_read_whole(public_data):
    vist = list(read_stories(public_data / "vist" / "test.story-in-sequence.json.gz"))
    cloze = list(read_stories(public_data / "rocstories" / "cloze_spring2016_val.csv"))
    assert (len(vist), len(cloze)) == (5005, 1871)
    assert {len(story.sentences) for story in vist + cloze} == {5}
