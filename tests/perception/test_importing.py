from pathlib import Path

import pytest

from tests.featurestore.commands import fx

TRIALS = "participant,stimulus,expression,response\n01,a_happy,happy,happy\n01,a_sad,sad,happy\n02,a_sad,sad,sad\n"
ANSWERS = [("01", "a_happy.mp4", "happy"), ("01", "a_sad.mp4", "happy"), ("02", "a_sad.mp4", "sad")]
TRACES = "participant,stimulus,t,x,y\n01,a_sad,2,300,400\n01,a_sad,2.5,310,380\n"
SAMPLES = [("01", "a_sad.mp4", 0, 300, 400), ("01", "a_sad.mp4", 0.5, 310, 380)]
TIPI = "participant," + ",".join(f"TIPI_{item}" for item in range(1, 11))
POINTS = [5, 1, 4, 6, 7, 2, 6, 7, 1, 3]
SCORES = {"extraversion": 5.5, "agreeableness": 6.5, "conscientiousness": 2.5, "neuroticism": 6.5, "openness": 6}
WORDS = (
    *("Disagree strongly", "disagree moderately", "Disagree a little", "Neither agree nor disagree"),
    *("Agree a little", "6 - agree moderately", "Strongly agree"),
)


def run(*texts, options=()):
    names = [f"{number + 1:02}.csv" for number in range(len(texts))]
    for name, text in zip(names, texts, strict=True):
        Path(name).write_text(text, encoding="utf-8")
    return fx("trials", "import", "faces", *names, *options)


def imported(*texts, options=()):
    result = run(*texts, options=options)
    assert result.exit_code == 0, result.output
    return result.stdout


def rows(store, columns, table):
    return [tuple(row.values()) for row in store.query(f"select {columns} from {table} order by all").to_pylist()]


@pytest.mark.parametrize(
    ("texts", "options"),
    [
        ([TRIALS], []),
        (["Study 2\n\nSubject ID;Stimulus;Answer\n01;A_HAPPY.mp4;Happy\n;;\n01;a_sad;HAPPY\n02;a_sad;sad \n"], []),
        (
            ["rater,gif,choice\n01,C:\\x\\a_happy.gif,1\n01,C:\\x\\a_sad.gif,1\n02,C:\\x\\a_sad.gif,2\n"],
            ["--recode", "1=happy,2=sad"],
        ),
        (["participant,a_happy,a_sad,b_happy\n01,happy,happy,\n02,NA,sad,\n"], []),
        (
            ["movie,k.keys\n,space\na_happy,happy\na_sad,happy\n", "movie,k.keys\na_sad,sad\n"],
            ["--column", "response=k.keys"],
        ),
        ([TRIALS, TRIALS], []),
    ],
)
def test_every_layout_of_trials_gives_the_same_answers(store, texts, options):
    imported(*texts, options=options)
    assert rows(store, "rater, item, response", "trials") == ANSWERS


@pytest.mark.parametrize(
    ("texts", "options"),
    [
        ([TRACES, TRIALS], []),
        ([TRIALS, "participant;trial;time_ms;x;y\n1;2;500;310,0;380\n1;2;0;300,0;400\n1;2;700;;\n"], []),
        (
            [TRIALS, "participant,stimulus,time,x,y\n01,a_sad,0,960,540\n01,a_sad,500,970,520\n"],
            ["--origin", "660,140"],
        ),
        ([TRIALS, "participant,stimulus,t,x,y\n01,a_sad,10:00:59.75,300,400\n01,a_sad,10:01:00.25,310,380\n"], []),
        (["participant,stimulus,t,x,y,response\n01,a_sad,0,300,400,\n01,a_sad,.5,310,380,sad\n"], []),
        (
            [
                "participant,stimulus,response,mouse.time,mouse.x,mouse.y\n"
                '01,a_sad,sad,"[1, 1.5]","[0, 0.01]","[0, 0.02]"\n01,a_happy,None,[],[],[]'
            ],
            ["--origin", "centre", "--scale", "1000"],
        ),
    ],
)
def test_every_layout_of_traces_gives_the_same_positions(store, texts, options):
    imported(*texts, options=options)
    assert rows(store, "rater, stimulus, t, x, y", "traces") == SAMPLES


@pytest.mark.parametrize(
    "text",
    [
        f"{TIPI}\n01,{','.join(map(str, POINTS))}\n",
        f"{TIPI.replace('TIPI_', 'Q')}\n01,{','.join(WORDS[point - 1] for point in POINTS)}\n",
        f'{TIPI}\nYour id?{",I see myself as" * 10}\n"{{""ImportId"":1}}"{",x" * 10}\n01,{",".join(map(str, POINTS))}',
        "participant,question,answer\n" + "".join(f"01,{at},{point}\n" for at, point in enumerate(POINTS, 1)),
        "id;Conventional, uncreative;Calm, emotionally stable;Disorganized, careless;Sympathetic, warm;Reserved, quiet;"
        "Open to new experiences;Anxious, easily upset;Dependable;Critical, quarrelsome;Extraverted, enthusiastic\n"
        f"01;{';'.join(map(str, POINTS[::-1]))}\n",
    ],
)
def test_the_tipi_is_scored_with_its_reversed_items(store, text):
    imported(text)
    assert store.query(f"select {', '.join(SCORES)} from raters where rater = '01'").to_pylist() == [SCORES]


def test_a_missing_answer_costs_one_trait(store):
    assert "no score" in imported(f"{TIPI},Sex\n01,,{','.join(map(str, POINTS[1:]))},f\n02{',4' * 10},m\n")
    assert rows(store, "extraversion, openness, sex", "raters") == [(4, 4, "m"), (None, 6, "f")]


def test_stored_trials_change_only_on_request(store):
    imported(TRIALS, TRACES)
    imported(TRIALS, TRACES)
    changed = TRIALS.replace("02,a_sad,sad,sad", "02,a_sad,sad,happy")
    for texts in ([changed], [TRIALS.replace("02,", "03,"), TRACES.replace("310", "311")]):
        assert "--replace" in run(*texts).stderr
        assert rows(store, "rater, item, response", "trials") == ANSWERS
    imported(changed, options=["--part", "Part 2"])
    imported(changed, options=["--replace"])
    assert rows(store, "part, response", "trials where rater = '02'") == [("1", "happy"), ("2", "happy")]
    assert "--part" in run(TRACES).stderr
    imported(TRACES, options=["--part", "2"])
    assert rows(store, "part, count(*)", "traces group by part") == [("1", 2), ("2", 2)]


def test_doubtful_names_are_reported_and_their_trials_kept(store):
    said = imported(TRIALS.replace("a_happy,happy", "practice,happiness"), TRACES + "09,a_sad,0,300,400\n")
    assert "'practice'" in said and "--recode" in said and "participant 09" in said
    assert rows(store, "stimulus, item", "trials where trial = 1 and rater = '01'") == [("practice", None)]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["participant,stimulus,button\n01,a_sad,x\n"], "--column response=TITLE"),
        (["participant,trial,stimulus,response\n01,1,a_sad,x\n01,1,a_sad,y\n"], "row 3"),
        (["participant,trial,stimulus,response\n01,1.5,a_sad,x\n"], "not a trial's number"),
        (["participant,stimulus,t,x,up\n01,a_sad,0,1,2\n"], "--column y=TITLE"),
        ([TRACES], "Import the trials first"),
        ([TRIALS, TRACES.replace("300,400", "-20,5").replace("310,380", "30,-40")], "--origin"),
        ([TRIALS, TRACES.replace("300,400", "0.1,0.2").replace("310,380", "0.2,0.1")], "--scale"),
        ([TRIALS, TRACES.replace("310", "left")], "row 3"),
        ([TRIALS, f"{TIPI}\n01,0{',4' * 9}\n"], "no TIPI answer"),
        ([f"{TIPI}R\n01{',4' * 10}\n"], "each of the ten"),
        ([TIPI + "".join(f"\np{number}{',3' * 10}" for number in range(10))], "scale of 1 to 7"),
    ],
)
def test_a_bad_file_is_explained_and_nothing_is_stored(store, texts, message):
    result = run(*texts)
    assert result.exit_code == 2 and message in result.stderr
    assert not store.recipes("faces")
