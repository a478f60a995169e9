"""Korean writes particles, and the copula, on to the word before them."""

import re

import numpy as np

_PARTICLES = (
    "이|가|은|는|을|를|의|에|에서|에게|에게서|께|께서|한테|한테서|와|과|랑|이랑|하고|로|으로|로서|으로서|로써|으로써|도|만|부터|까지"
    "|보다|처럼|같이|같은|마다|조차|마저|밖에|뿐|나|이나|든지|이든지|라도|이라도|아|야|이야|여|이여|요|이요|들|님"
    "|다|이다|라|이라|라고|이라고|라는|이라는|란|이란|고|이고|며|이며|인|인데|니까|이니까|냐|이냐|네|이네|지|이지|죠|이죠"
    "|입니다|입니까|예요|이에요|였다|이었다|였습니다|이었습니다"
)
_MOST_PARTICLES, _LONGEST_ENDING = 3, 64  # in a row; bytes
_ENDING = re.compile(f"(?:{_PARTICLES}){{1,{_MOST_PARTICLES}}}(?![가-힣])")
_HANGUL_LEADS = (0xEA, 0xEB, 0xEC, 0xED)


def only_particles_follow(text: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Whether the rest of the word, from each of these bytes on, is no more than that."""
    follows = np.isin(text[ends], _HANGUL_LEADS)
    for row in np.flatnonzero(follows):
        rest = text[ends[row] : ends[row] + _LONGEST_ENDING].tobytes().decode(errors="replace")
        follows[row] = bool(_ENDING.match(rest))
    return follows
