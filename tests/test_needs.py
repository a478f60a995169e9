"""`--needs`."""

import pyarrow as pa
import pytest

from paracrawl_builder.rows.filters.needs.rules import needs_pronoun
from paracrawl_context import ParaCrawlError, load_dataset
from support.corpus import Corpus, counts

ENGLISH = [
    ("pronoun", "It is too heavy."),
    ("pronoun", "They were never found."),
    ("formality", "Can you help me?"),
    (None, "The lamp fell because it is too heavy."),
    (None, "The keys were lost, and they were never found."),
    (None, "It is hard to say."),
    (None, "Sir, can you help me?"),
    (None, "You never know."),
]
TRANSLATIONS = {
    "deu": "Sie ist zu schwer.|Sie wurden nie gefunden.|Kannst du mir helfen?|Die Lampe fiel, weil sie zu schwer ist."
    "|Die Schlüssel waren weg, und sie wurden nie gefunden.|Es ist schwer zu sagen.|Können Sie mir helfen, mein Herr?"
    "|Man weiß nie.",
    "fra": "Elle est trop lourde.|On ne les a jamais trouvées.|Pouvez-vous m'aider ?|La lampe est tombée car elle est "
    "trop lourde.|Les clés sont perdues, et elles le restent.|Il est difficile de le dire.|Monsieur, pouvez-vous "
    "m'aider ?|On ne sait jamais.",
    "ces": "Ona je moc těžká.|Nikdy je nenašli, byly pryč.|Můžeš mi pomoct?|Lampa spadla, protože byla moc těžká."
    "|Klíče zmizely a nikdy nebyly nalezeny.|Těžko říct.|Pane, můžete mi pomoct?|Člověk nikdy neví.",
    "pol": "Ona jest za ciężka.|Nigdy ich nie znaleziono.|Możesz mi pomóc?|Lampa spadła, bo była za ciężka."
    "|Klucze zginęły i nigdy ich nie znaleziono.|Trudno powiedzieć.|Czy może mi pan pomóc?|Nigdy nie wiadomo.",
    "rus": "Она слишком тяжёлая.|Их так и не нашли.|Вы мне поможете?|Лампа упала, потому что она тяжёлая."
    "|Ключи пропали, и их не нашли.|Трудно сказать.|Сэр, вы мне поможете?|Кто знает.",
}


def built_pair(cli, tmp_path, language, sentences):
    lines = [("Before it all.", "Davor."), *zip((each for _, each in ENGLISH), sentences, strict=True)]
    (tmp_path / "t.tsv").write_text("".join(f"d\t{english}\t{other}\n" for english, other in lines))
    cli("build", f"eng-{language}.both_contexts", "--bitext", tmp_path / "t.tsv", "--out", tmp_path / "out", "--quiet")
    return {"prebuilt": tmp_path / "out", "split": "train", "streaming": True}


@pytest.mark.parametrize(
    ("english", "german", "needs"),
    [
        ("It can be climbed from May to October.", "Er kann von Mai bis Oktober bestiegen werden.", True),
        ("Do you regret it?", "Bedauert ihr es?", False),
        ("Oslo has cleaned its port.", "Oslo hat seinen Hafen gereinigt.", False),
        ("What could it be?", "Was könnte das sein?", False),
        ("It is close to the station.", "Er liegt nah am Bahnhof.", True),
        ("It is good to know him.", "Es ist gut, ihn zu kennen.", False),
        ("Try it 🙂", "Probier ihn🙂", True),
        ("It is over.", "Der Ärger ist überstanden.", False),
    ],
)
def test_what_only_looks_like_a_pronoun_or_a_clause_is_not_taken_for_one(english, german, needs):
    assert needs_pronoun(pa.array([english]), pa.array([german]), "deu").tolist() == [needs]


@pytest.mark.parametrize("language", TRANSLATIONS)
def test_rows_that_need_their_context_stay_in_both_directions(cli, tmp_path, language):
    options = built_pair(cli, tmp_path, language, TRANSLATIONS[language].split("|"))
    for pair in (f"eng-{language}", f"{language}-eng"):
        for needs in ("pronoun", ["formality"], "pronoun,formality"):
            found = [row["eng"] for row in load_dataset(f"{pair}.both_contexts", needs=needs, **options)]
            assert found == [english for kind, english in ENGLISH if kind and kind in needs]


def test_another_language_or_need_is_refused_by_name(cli, tmp_path):
    options = built_pair(cli, tmp_path, "fin", TRANSLATIONS["deu"].split("|"))
    for needs, message in (("pronoun", "no words of fin"), ("ellipsis", "one or more of pronoun, formality")):
        with pytest.raises(ParaCrawlError, match=message):
            load_dataset("eng-fin.both_contexts", needs=needs, **options)


def test_a_document_stays_whole_and_the_others_are_counted(build, raw, out):
    pairs = list(zip((each for _, each in ENGLISH), TRANSLATIONS["deu"].split("|"), strict=True))
    Corpus().add_pair("a", [[pairs[3], pairs[0]]]).add_pair("b", [pairs[4:6]]).write(raw)
    (row,) = build("--needs", "pronoun", config="eng-deu.documents")
    assert row["eng"] == [pairs[3][0], pairs[0][0]]
    assert counts(out, "rows", "documents", config="eng-deu.documents") == {"kept": 1, "needs no context": 1}
