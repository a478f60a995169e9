"""A made-up site about a ferry, in English and in six other scripts."""

from support.corpus import tmx_text, write_gzip, write_pages

ADDRESS, PHONE = "info@ferry.example", "+49 30 1234567"
# A menu line, three sentences that take a number, one with an address and a number to call, and a word of the second.
TEXTS = {
    "eng": (
        "Home Prices Contact",
        "Ferry number {} leaves the small harbour early in the morning.",
        "The captain counted {} passengers on the upper deck today.",
        "Our shop sells {} kinds of fresh bread to hungry travellers.",
        "Please write to {} or call {} if you have questions.",
        "captain",
    ),
    "zho": (
        "首页 价格 联系我们",
        "第{}号渡轮一大早就离开了小港口。",
        "船长今天在上层甲板数了{}名乘客。",
        "我们的商店向饥饿的旅客出售{}种新鲜面包。",
        "如有疑问请写信至{}或者拨打{}咨询。",
        "船长",
    ),
    "jpn": (
        "ホーム 料金 お問い合わせ",
        "フェリー{}号は朝早く小さな港を出ます。",
        "船長は今日、上の甲板で{}人の乗客を数えました。",
        "売店ではお腹をすかせた旅行者に{}種類のパンを売っています。",
        "ご質問は{}までメールするか{}へお電話ください。",
        "船長",
    ),
    "tha": (
        "หน้าแรก ราคา ติดต่อเรา",
        "เรือข้ามฟากหมายเลข {} ออกจากท่าเรือเล็กแต่เช้าตรู่",
        "วันนี้กัปตันนับผู้โดยสารบนดาดฟ้าชั้นบนได้ {} คน",
        "ร้านของเราขายขนมปังสด {} ชนิดให้นักเดินทางที่หิว",
        "หากมีคำถามโปรดเขียนถึง{}หรือติดต่อ{}ได้ทุกวัน",
        "กัปตัน",
    ),
    "kor": (
        "홈 요금 문의",
        "{}번 여객선은 아침 일찍 작은 항구를 떠납니다.",
        "선장은 오늘 위층 갑판에서 승객 {}명을 세었습니다.",
        "우리 가게는 배고픈 여행자에게 {}가지 신선한 빵을 팝니다.",
        "질문이 있으면 {}로 편지를 보내거나 {}로 연락하세요.",
        "선장",
    ),
    "ara": (
        "الرئيسية الأسعار اتصل",
        "تغادر العبارة رقم {} الميناء الصغير في الصباح الباكر.",
        "أحصى القبطان اليوم {} راكبا على السطح العلوي.",
        "يبيع متجرنا {} نوعا من الخبز الطازج للمسافرين الجائعين.",
        "إذا كانت لديك أسئلة فاكتب إلى {} أو اتصل على {} من فضلك.",
        "القبطان",
    ),
    "hin": (
        "होम किराया संपर्क",
        "नौका संख्या {} सुबह जल्दी छोटे बंदरगाह से निकलती है।",
        "कप्तान ने आज ऊपरी डेक पर {} यात्री गिने।",
        "हमारी दुकान भूखे यात्रियों को {} तरह की ताज़ी रोटी बेचती है।",
        "सवाल हों तो {} पर लिखें या {} पर बात करें।",
        "कप्तान",
    ),
}
LANGUAGES = [language for language in TEXTS if language != "eng"]
PAGES, PARAGRAPHS = 6, 40


def paragraphs(language, page):
    """The last has the address, and then one more sentence."""
    _, *numbered, contact, _ = TEXTS[language]
    made = [[each.format(1000 * (page + 1) + number) for each in numbered] for number in range(PARAGRAPHS)]
    return [*made, [contact.format(ADDRESS, PHONE), numbered[0].format(page + 1)]]


def write_site(raw):
    for language, (menu, *_) in TEXTS.items():
        joint = "" if language in ("zho", "jpn") else " "
        pages = {
            _url(language, page): "\n".join([menu, *map(joint.join, paragraphs(language, page))])
            for page in range(PAGES)
        }
        write_pages(raw / "crawl/one" / language, pages)
    for language in LANGUAGES:
        units = [
            (*pair, [_url("eng", page)], [_url(language, page)])
            for page in range(PAGES)
            for both in zip(paragraphs("eng", page), paragraphs(language, page), strict=True)
            for pair in zip(*both, strict=True)
        ]
        write_gzip(raw / f"eng-{language}.tmx.gz", tmx_text(units, tags=("en", language)))
    return raw


def _url(language, page):
    return f"https://ferry{page}.example/{language}/page"
