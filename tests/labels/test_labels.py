from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fx.featurestore import Store
from fx.pipeline.labels import import_labels, import_raters, remove_labels
from fx.schemas.exceptions import FxError, UsageError
from tests.featurestore.commands import fx
from tests.labels.study import files_of_store, saved, stored, study, touch


def imported(table, **options):
    return import_labels("c", saved(table), **options)


def test_the_command_reports_both_directions_and_fills_the_view():
    study("a.jpg", "sub/b.jpg", "c.jpg")
    table = saved(
        "Study 2\n\nFile;Score;Group;Split\nA.JPG;1,5;Né;Training\nb;2; né ;DEV\nz.jpg;3;x;test\nMean;n=3;;\n"
    )
    said = fx("labels", "import", "c", table).stdout
    assert "3 labels for 2 items" in said
    assert "left out (2): 'z.jpg', 'Mean'" in said
    assert "no label (1): 'c.jpg'" in said
    assert Store().query("select * exclude (corpus) from labels order by item").to_pylist() == [
        {"item": "a.jpg", "split": "train", "subject": None, "Score": 1.5, "Group": "Né"},
        {"item": "sub/b.jpg", "split": "validation", "subject": None, "Score": 2, "Group": "Né"},
    ]


@pytest.mark.parametrize(
    "items, names",
    [
        (["x/a.jpg", "y/a.jpg"], ["x\\a.jpg", "./y/a"]),
        (["x/a.jpg", "y/a.jpg"], ["C:\\old\\media\\x\\a.jpg", "media/y/a.jpg"]),
        (["a.jpg", "b.jpg"], ["images/a.jpg", "images/b.jpg"]),
        (["x/a.jpg", "x/A.jpg"], ["a.jpg", "A"]),
        (["a.wav", "b.wav"], ["a.mp4", "b.mp4"]),
        (["001.jpg", "010.jpg"], ["1", "10"]),
        (["001.jpg", "1.jpg"], ["001", "1"]),
        (["--a.001.mp4", "--a.002.mp4"], ["--a.001", "--a.002.mp4"]),
        (["e\u0301.jpg", "b.jpg"], ["É", "b"]),
    ],
)
def test_names_find_their_items(items, names):
    study(*items)
    imported(f"name,x\n{names[0]},0.5\n{names[1]},1.5\n")
    assert stored() == {"x": {items[0]: 0.5, items[1]: 1.5}}


def test_a_table_that_kept_its_zeros_is_taken_at_its_word():
    study("001.jpg", "002.jpg")
    assert imported("id,x\n001,5\n2,6\n").unmatched == ["2"]


def test_scores_and_row_numbers_are_not_taken_for_names():
    study("001.jpg", "002.jpg")
    imported(",target,who\n1,1,002\n2,2,001\n")
    assert stored() == {"target": {"002.jpg": 1, "001.jpg": 2}}


def test_a_class_called_video_does_not_make_its_row_the_header():
    study("a.jpg", "b.mp4")
    imported("what,kind\na.jpg,image\nb.mp4,video\n")
    assert stored() == {"kind": {"a.jpg": "image", "b.mp4": "video"}}


def test_ids_stay_text():
    study("a.jpg")
    imported(
        "file,code,face_id,siteID,subject,split,card,zip,valid\na,007,7,7,7,1,12345678901234567,7,7\n", text=["zip"]
    )
    assert {name: values["a.jpg"] for name, values in stored().items()} == {
        **{"code": "007", "face_id": "7", "siteID": "7", "subject": "7", "split": "1"},
        **{"card": "12345678901234567", "zip": "7", "valid": 7},
    }


def test_classes_and_subjects_have_one_spelling_and_other_ids_keep_theirs():
    study("p1_a.jpg", "P1_b.jpg", "P1_c.jpg")
    imported("file,Subject,sex,video_id\np1_a,p1,f,aB\nP1_b,P1,F,Ab\nP1_c,P1,F,ab\n", id_pattern="(.*)_")
    assert {name: set(values.values()) for name, values in stored().items()} == {
        "subject": {"P1"},
        "sex": {"F"},
        "video_id": {"aB", "Ab", "ab"},
    }


def test_a_participants_row_reaches_all_their_items_then_and_later():
    study("front/001_03.jpg", "side/001_01.jpg", "front/002_03.jpg", "logo.png")
    book = openpyxl.Workbook()
    for row in ["age", "participant"], [2, 1], [1, 2]:
        book.active.append(row)
    book.save("people.xlsx")
    report = import_labels("c", "people.xlsx", id_pattern=r"^(\d+)_")
    assert report.unlabelled == ["logo.png"]
    assert "leading zeros" in report.notes[0]
    imported("subject,mood\n001,glad\n")
    assert stored() == {
        "subject": {"front/001_03.jpg": "001", "side/001_01.jpg": "001", "front/002_03.jpg": "002"},
        "age": {"front/001_03.jpg": 2, "side/001_01.jpg": 2, "front/002_03.jpg": 1},
        "mood": {"front/001_03.jpg": "glad", "side/001_01.jpg": "glad"},
    }


@pytest.mark.parametrize(
    "options, subject", [({"subject": "who"}, "7"), ({"id_pattern": r"^(P\d)/"}, "P1"), ({}, "maths")]
)
def test_the_subject_comes_from_a_column_or_the_path_and_nothing_is_lost(options, subject):
    study("P1/a.jpg")
    imported("file,who,subject\na,7,maths\n", **options)
    assert stored()["subject"] == {"P1/a.jpg": subject}
    assert {"P1/a.jpg": "maths"} in stored().values()


def test_names_that_clash_are_all_kept():
    study("a.jpg")
    imported("file,Age,age,age_2,item,Corpus\na,1,2,3,4,5\n")
    row = Store().query("select * exclude (split, subject) from labels").to_pylist()
    assert row == [{"corpus": "c", "item": "a.jpg", "Age": 1, "age_3": 2, "age_2": 3, "item_2": 4, "Corpus_2": 5}]


def test_hostile_text_stays_text():
    item, texts = "it's =1+1 <b>.jpg", ["'; drop table labels; --", "=SUM(A1)", "<script>x</script>", "../../up", '"']
    study(item)
    pq.write_table(pa.table({"file": [item], **{text: [text] for text in texts}}), "table.parquet")
    import_labels("c", "table.parquet")
    (row,) = Store().query("select * from labels").to_pylist()
    assert {text: row[text] for text in texts} == {text: text for text in texts}
    assert {path.name for path in Path("fx-store").iterdir()} == {"_fx", "label_values"}


def test_imports_add_up_and_overwrite_only_when_asked():
    study("a.jpg", "b.jpg")
    imported("file,x,sex\na,1,Female\n")
    imported("file,X,y,sex\nb,2,5,FEMALE\n")
    before = files_of_store()
    assert imported("file,x,y\na,1.0,\nb,,5\n").changed == 0
    with pytest.raises(FxError, match=r"x of b\.jpg is stored as 2, and would become 3"):
        imported("file,new,x\na,1,1\nb,1,3\n")
    assert files_of_store() == before
    imported("file,x\na,\nb,3\n", replace=True)
    assert remove_labels("c", "Y") == 1
    touch("media", "late.jpg")
    imported("file,x\nlate,high\n")
    assert stored() == {"x": {"b.jpg": "3", "late.jpg": "high"}, "sex": {"a.jpg": "Female", "b.jpg": "Female"}}


def test_imports_at_the_same_time_lose_nothing():
    study("a.jpg")
    files = [saved(f"file,x{n}\na,{n}\n", f"{n}.csv") for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda file: import_labels("c", file), files))
    assert stored() == {f"x{n}": {"a.jpg": n} for n in range(4)}


@pytest.mark.parametrize(
    "text, options, reason",
    [
        ("file,x\nsame,1\n", {}, "'same' could be x/same.jpg or y/same.jpg"),
        ("file,x\na,1\na.jpg,2\n", {}, "row 3: x of a.jpg is 2 here, and 1 in an earlier"),
        ("left,right,x\na,b,1\nb,a,2\n", {}, "both left and right could name the items"),
        ("file,x\na,1\nb,2\nc,3\nd,4?\n", {}, r"row 5: x '4\?' is not a number"),
        ("file,x\nq,1\n", {}, "Its file has 'q', and the corpus has 'a.jpg'"),
        ("file,x\na,1\n", {"key": "nope"}, "no column 'nope'"),
        ("file,x\na,1\n", {"id_pattern": "("}, "not a regular expression"),
        ("file,x\na,1\n", {"id_pattern": r"\d"}, "fits no file's name"),
        ("file,x\n", {}, "no rows"),
        ("file,x\na,\n", {}, "no labels"),
    ],
)
def test_what_is_unclear_is_refused(text, options, reason):
    study("a.jpg", "b.jpg", "c.jpg", "d.jpg", "x/same.jpg", "y/same.jpg")
    with pytest.raises(UsageError, match=reason):
        imported(text, **options)
    assert stored() == {}


def test_codes_for_no_value_another_sheet_and_another_encoding():
    study("é.jpg", "b.jpg")
    Path("old.csv").write_bytes("file,x\né,1\nb,-99\n".encode("cp1252"))
    import_labels("c", "old.csv", encoding="cp1252", missing=["-99"])
    book = openpyxl.Workbook()
    for sheet, name in (book.active, "y"), (book.create_sheet("wave 2"), "z"):
        sheet.append(["file", name])
        sheet.append(["b", 2])
    book.save("waves.xlsx")
    assert "not read: wave 2" in import_labels("c", "waves.xlsx").notes[0]
    import_labels("c", "waves.xlsx", sheet="Wave 2")
    assert stored() == {"x": {"é.jpg": 1}, "y": {"b.jpg": 2}, "z": {"b.jpg": 2}}


def test_participants_who_rated_nothing_can_be_described():
    study("a.jpg")
    import_raters("c", saved("age,Participant ID\n20,007\n30,010\n"))
    import_raters("c", saved("who,hand\n7,left\n"), rater="who")
    assert stored("rater_values") == {"age": {"007": 20, "010": 30}, "hand": {"007": "left"}}


def test_one_bad_file_stops_them_all():
    study("a.jpg")
    with pytest.raises(UsageError):
        import_labels("c", [saved("file,x\na,1\n", "good.csv"), saved("file,y\nnobody,1\n")])
    assert stored() == {}


def test_columns_keep_their_order_when_the_first_item_skipped_a_question():
    study("a.jpg", "b.jpg", "c.jpg")
    imported("file,q1,q2,q3\na.jpg,1,,3\nb.jpg,4,5,6\nc.jpg,,8,9\n")
    imported("file,age\nc.jpg,30\n")
    assert Store().query("from labels").column_names[4:] == ["q1", "q2", "q3", "age"]
    assert not Store().check().problems
