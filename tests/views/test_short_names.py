from passlens.views.short_names import PATH, short_names

SCOPE = "end_episode/cond/cond/training"


def test_a_long_name_keeps_its_end_and_a_short_one_stays():
    assert short_names([f"{SCOPE}/rnn/while/Merge_1", "while/Merge", "x" * 80]) == {
        f"{SCOPE}/rnn/while/Merge_1": "…/rnn/while/Merge_1"
    }


def test_names_that_end_alike_keep_the_scope_that_tells_them_apart():
    names = [f"{SCOPE}/{part}/scan/network/rnn/while/Merge_1" for part in ("policy", "value")]
    assert list(short_names(names).values()) == [
        "…/policy/…/rnn/while/Merge_1",
        "…/value/…/rnn/while/Merge_1",
    ]


def test_names_are_found_in_a_sentence():
    assert PATH.findall("Frame ‘a/b_1/’ ends at ^c/d, then e/f:1.") == ["a/b_1/", "^c/d", "e/f:1"]
