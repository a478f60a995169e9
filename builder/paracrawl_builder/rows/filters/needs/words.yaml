# A language's words for `--needs`. To add a language, add its entry.
# A word in lower case also matches with a capital at the start of a sentence. `*ending` stands for longer words.
# `_` is a space, or a hyphen or an apostrophe. `word$` matches only at the end of a clause.

eng:
  singular: it its itself
  plural: they them their theirs themselves
  you: you your yours yourself ya y_all
  # These say how the hearer is addressed.
  settles: sir Sir madam Madam ma_am gentlemen Gentlemen ladies dude you_guys thou thee
  # A translation of these has pronouns too, which are not that of "it".
  persons: he him his himself she her hers herself
  # Unless they open it, these mostly refer to something in their own clause.
  of_own_clause: its itself
  # "It" stands for nothing in these, or for a deed.
  empty_it: >-
    it_seems it_seemed it_turns_out it_turned_out it_appears it_takes it_took it_means it_depends it_happens it_matters
    it_rains it_comes_to it_s_time it_is_time it_s_like it_s_that it_s_about it_s_not_about it_s_because it_is_because
    it_s_true it_is_true do_it does_it_matter did_it doing_it done_it say_it says_it said_it believe_it_or about_it
  # "It is X to …", "it is X that …": after "it" and one of `links`, a clause opens within a few words.
  links: is s was will_be would_be may_be becomes became makes made
  clause_openers: to that whether if how when what why
  # What shows a noun: a word after one of `before_singular`, a word of `plural_nouns` that is none of `no_plurals`.
  before_singular: a an the my your our his her their every each another any no one this
  plural_nouns: "*s people children men women those these both others everyone everybody someone somebody"
  no_plurals: >-
    s is was has does as this us his its yes thus perhaps always sometimes unless towards besides means seems says
    turns happens makes gives looks *ss *ous

# Of another language: third-person pronouns that show a gender or a number, and the forms that address someone.
# Where a subject may be left out, the verb forms that agree with it count too. `impersonal` is what holds no pronoun.
deu:
  impersonal: sein$ zu_sein sein_kann sein_könnte sein_wird sein_muss sein_soll sein_würde
  singular: er ihn ihm sie ihr ihre ihrem ihren ihrer ihres sein seine seinem seinen seiner seines
  plural: sie ihnen ihr ihre ihrem ihren ihrer ihres deren
  you: >-
    du Du dich Dich dir Dir dein deine deinem deinen deiner deines deins Dein Deine Deinem Deinen Deiner Deines
    ihr euch Euch euer eure eurem euren eurer eures Euer Eure Eurem Euren Eurer Eures
    Sie Ihnen Ihr Ihre Ihrem Ihren Ihrer Ihres
fra:
  impersonal: >-
    il_y il_n_y il_faut il_ne_faut il_fallait il_faudra il_faudrait il_s_agit il_ne_s_agit il_s_agissait il_s_avère
    il_semble il_existe il_reste il_suffit il_vaut s_il_vous s_il_te
  singular: >-
    il elle lui son sa ses l_a l_ai l_avons l_ont l_avez on_l on_le on_la nous_l nous_le nous_la vous_l vous_le
    vous_la je_l je_la
  plural: ils elles eux leur leurs je_les on_les nous_les vous_les de_les ne_les
  you: tu te t toi ton ta tes tien tienne tiens tiennes vous votre vos vôtre vôtres
ces:
  singular: >-
    on ona ono ho jej jeho něj něho mu jemu němu něm jím ním ji ni jí ní její jejího jejím jejích
    byl byla bylo měl měla mělo mohl mohla mohlo
  plural: oni ony ona jich nich jim nim jimi nimi ně jejich byli byly měli měly mohli mohly
  you: >-
    ty tě tebe ti tobě tebou tvůj tvá tvé tvoje tvého tvému tvém tvým tvou tvoji tvojí tvých tvými jsi ses sis bys
    vy vás vám vámi váš vaše vašeho vašemu vašem vaším vaši vaší vašich vašim vašimi jste byste
    Vy Vás Vám Vámi Váš Vaše Vašeho Vašemu Vašem Vaším Vaši Vaší Vašich Vašim Vašimi
    *eš *áš *íš *ete *áte *íte
pol:
  singular: >-
    on ona ono go jego niego mu jemu niemu nim ją nią jej niej je był była było miał miała miało został została zostało
  plural: oni one ich nich im nim nimi je byli były mieli miały zostali zostały
  you: >-
    ty cię ciebie ci tobie tobą twój twoja twoje twojego twojej twojemu twoim twoją twoich twoimi twoi
    Ty Cię Ciebie Ci Tobie Tobą Twój Twoja Twoje Twojego Twojej Twojemu Twoim Twoją Twoich Twoimi Twoi
    wy was wam wami wasz wasza wasze waszego waszej waszym waszą waszych wasi
    pan pana panu panem pani panią pański pańska pańskie państwo państwa państwu Pan Pana Panu Pani Państwo Państwa Państwu
    jesteś byś masz *esz *asz *isz *ysz *łeś *łaś *ecie *acie *icie *liście
rus:
  singular: он она оно его него ему нему им ним нём нем её ее неё нее ей ней
  plural: они их них им ним ими ними
  you: >-
    ты тебя тебе тобой твой твоя твоё твое твои твоего твоей твоему твоим твою твоих твоими твоём твоем
    вы вас вам вами ваш ваша ваше ваши вашего вашей вашему вашим вашу ваших вашими вашем
    Вы Вас Вам Вами Ваш Ваша Ваше Ваши Вашего Вашей Вашему Вашим Вашу Ваших Вашими Вашем
    *ешь *ёшь *ишь *ете *ёте *ите
