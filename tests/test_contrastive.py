"""A contrastive set's way: `testset`, `export` with its variants, and `score`."""

import json

import pytest


def example(segment, pronoun, distance, others):
    return {
        "document id": "d",
        "segment id": segment,
        "ante distance": distance,
        "src pronoun": "It",
        "ref pronoun": pronoun,
        "src segment": f"It is {segment}.",
        "ref segment": f"{pronoun} ist {segment}.",
        "errors": [{"contrastive": f"{other} ist {segment}."} for other in others],
    }


@pytest.fixture
def converted(cli, tmp_path, out):
    examples = [example(1, "Er", 0, ["Sie", "Es"]), example(2, "Sie", 1, ["Er"]), example(9, "Er", 7, ["Sie", "Es"])]
    (tmp_path / "set.json").write_text(json.dumps(examples))
    return cli("testset", tmp_path / "set.json", "--pair", "en-de", "--out", out)


@pytest.fixture
def score(cli, converted, out, tmp_path):
    def run(scores, *options, status=0):
        (tmp_path / "scores").write_text("\r\n".join(map(str, scores)) + "\r\n\r\n", encoding="utf-8-sig")
        return " ".join(cli("score", out, "--scores", tmp_path / "scores", *options, status=status).split())

    return run


def test_examples_without_their_context_are_not_counted_as_whole(converted):
    assert "kept 2 of 3" in converted
    assert "1  kept, but the set lacks their contexts" in converted


def test_each_reference_is_followed_by_its_variants(cli, converted, out, tmp_path):
    printed = cli("export", out, "eng-deu.src_contexts", "--format", "dual-encoder", "--to", tmp_path / "t")
    assert "src_contexts: 3 rows" in printed
    assert (tmp_path / "t").read_text().splitlines()[:5] == [
        *(f"It is 1.\t\t{pronoun} ist 1." for pronoun in ("Er", "Sie", "Es")),
        *(f"It is 2.\tIt is 1.\t{pronoun} ist 2." for pronoun in ("Sie", "Er")),
    ]


def test_losses_and_log_probabilities_give_one_accuracy_and_a_tie_is_wrong(score):
    losses = [1, 2, 3, 4, 4, 5, 6, 4.5]
    assert score(losses) == (
        "Accuracy: 33.3% of 3 By pronoun: it:er 50.0% of 2 it:sie 0.0% of 1 "
        "By antecedent distance: 0 100.0% of 1 1 0.0% of 1 over 3 0.0% of 1"
    )
    assert (
        score([-each for each in losses]) == score([1 / each for each in losses], "--better", "higher") == score(losses)
    )


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ([1, 2], "There are 2 scores, but 3 examples and their variants need 8"),
        ([0.5] * 8, "give --better"),
        ([1, -1] * 4, "give --better"),
        ([2, "nan"] * 4, "Score 2 is not a number"),
        (["H-0 -1.5"], "line 1: expected one number"),
    ],
)
def test_scores_that_cannot_be_read_one_way_are_refused(score, scores, message):
    assert message in score(scores, status=1)


def test_rows_without_variants_cannot_be_scored(cli, built, tmp_path):
    (tmp_path / "scores").write_text("1\n")
    assert "has no variants" in cli("score", built / "out", "--scores", tmp_path / "scores", status=1)
