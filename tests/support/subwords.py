"""A real tokenizer that is made on the spot. It knows little, so that most words are several subwords."""


def write_tokenizer(folder):
    from tokenizers import ByteLevelBPETokenizer

    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(["the old house stands near the river das alte Haus"] * 3, show_progress=False)
    tokenizer.enable_truncation(8)  # as some on the Hub are saved
    folder.mkdir(exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    tokenizer.no_truncation()
    return lambda text: len(tokenizer.encode(text))
