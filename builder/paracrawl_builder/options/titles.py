from dataclasses import dataclass

from paracrawl_builder.options.definition import Group, boolean, files, option


@dataclass(frozen=True)
class Titles(Group):
    title = "titles"
    views = ("titles",)

    include_redirects: bool = option(False, boolean, "pair each side's redirects too")
    include_textlinks: bool = option(False, boolean, "pair each side's text links too")
    exclude_categories_l1: tuple[str, ...] = option((), files, "skip entries in these L1 categories", metavar="FILE")
    exclude_categories_l2: tuple[str, ...] = option((), files, "skip entries in these L2 categories", metavar="FILE")
    only_categories_l1: tuple[str, ...] = option((), files, "keep only entries in these L1 categories", metavar="FILE")
    only_categories_l2: tuple[str, ...] = option((), files, "keep only entries in these L2 categories", metavar="FILE")
    no_equal: bool = option(False, boolean, "skip pairs whose sides are equal")
    no_colon: bool = option(False, boolean, "skip pairs with a colon")
    no_numbers: bool = option(False, boolean, "skip pairs with a digit")
    check_unicode_range: bool = option(False, boolean, "skip pairs with a letter of the other side's script")
