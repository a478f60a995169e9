"""The Wikipedia parallel titles files, as xml2moses.pl converts them."""
