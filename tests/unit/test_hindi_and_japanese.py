"""Hindi and Japanese: how their text is compared, and what their files make of an agent's words.

A language model wrote and labelled the sentences. Those marked as heard are Whisper's, of a voice over G.711.
"""

# ruff: noqa: RUF001, E501
from types import SimpleNamespace

import numpy as np
import pytest
from num2words import num2words

from simulator.dialogue.keywords import distinctive_words
from simulator.dialogue.listening import last_words_of
from simulator.languages import language_for
from simulator.scoring import stock_phrases, vocabulary
from simulator.scoring.checks.rewording import reworded
from simulator.scoring.checks.word_match import contains, matches, sentences_of, words_of
from simulator.scoring.inside.heard import tokens_of
from simulator.spec.scenario.persona import Persona
from simulator.speech import recognition
from simulator.speech.hesitations import with_hesitations
from simulator.speech.whisper_files import larger_model, model_for


def language_of(text):
    return "ja" if any(each >= "\u3000" for each in text) else "hi"


def misjudged(rule, yes, no):
    """Each line of `yes` and `no` holds texts, with | between them."""
    texts = [(text.strip(), side is yes) for side in (yes, no) for text in side.replace("\n", "|").split("|")]
    return [text for text, is_one in texts if text and bool(rule(text, language_of(text))) != is_one]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ज़रूर", "जरूर"),
        ("\u095bरूर", "ज़रूर"),
        ("हाँ", "हां"),
        ("हिन्दी नम्बर", "हिंदी नंबर"),
        ("आपके लिये", "आपके लिए।"),
        ("क्\u200dया", "क्या"),
        ("४८२१", "4821"),
        ("चार आठ दो एक", "4821"),
        ("पन्द्रह मार्च", "15 मार्च"),
        ("निन्यानवे", "99"),
        ("दो हज़ार पाँच सौ रुपये", "₹2,500"),
        ("एक लाख पचास हज़ार", "1,50,000"),
        ("डेढ़ लाख", "1.5 लाख"),
        ("साढ़े तीन हज़ार", "3500"),
        ("साढ़े तीन सौ", "350"),
        ("साढ़े बारह सौ", "1250"),
        ("साढ़े बारह हज़ार", "12500"),
        ("साढ़े तीन बजे", "3:30 बजे"),
        ("उन्नीस सौ पचासी", "1985"),
        ("ｶﾞｲﾄﾞ", "ガイド"),
        ("か\u3099いと\u3099", "がいど"),
        ("１５日", "十五日"),
        ("二千五百円", "¥2,500"),
        ("2万5千円", "25000円"),
        ("二〇二七年", "2027年"),
        ("番号は四八二一です", "番号は4821です"),
        ("午後三時半", "午後3:30"),
        ("お待ち下さい", "お待ちください。"),
        ("三ヶ月", "3か月"),
    ],
)
def test_two_ways_to_write_the_same_words_match(one, other):
    assert contains(one, other, language_of(one))
    assert contains(other, one, language_of(one))


@pytest.mark.parametrize(
    ("heard", "wanted"),
    [
        ("कील", "कल"),
        ("दिन", "दान"),
        ("साठ", "सात"),
        ("आपके साथ", "7"),
        ("दो हज़ार पाँच सौ", "500"),
        ("दो सौ तीन सौ", "500"),
        ("बुकिंग कर दो।", "2"),
        ("₹7.50", "7 रुपये"),
        ("かき", "かぎ"),
        ("パン", "バン"),
        ("ビール", "ビル"),
        ("二十五日", "五日"),
        ("ご一緒に", "1"),
        ("千葉です", "1000"),
        ("2、7時です", "27"),
    ],
)
def test_other_words_do_not(heard, wanted):
    assert not contains(heard, wanted, language_of(heard))


def test_japanese_numerals_are_read_as_another_library_writes_them():
    numbers = [*range(130), *range(130, 30_000, 377), 10_000_000, 123_456_789]
    assert [words_of(num2words(each, lang="ja"), "ja") for each in numbers] == [[str(each)] for each in numbers]


def test_hindi_has_a_name_for_each_number_below_a_hundred():
    names = language_for("hi").matching.numerals
    assert len(names) == 100
    assert all(words_of(name, "hi") == [str(value)] for value, own in enumerate(names) for name in own.split("/"))


def test_a_pattern_matches_japanese_however_it_was_spaced_or_numbered():
    assert matches("午後六時まで です", "6時までです", "ja")


def test_sentences_end_at_a_danda_and_at_a_wide_full_stop():
    assert sentences_of("डॉ. वर्मा आज नहीं हैं। कल आइए।", "hi") == ["डॉ. वर्मा आज नहीं हैं।", "कल आइए।"]
    assert sentences_of("休みです。明日はいかがですか？", "ja") == ["休みです。", "明日はいかがですか？"]


def test_a_vowel_sign_stays_with_its_word():
    assert "आपका कमरा तैयार है" in reworded("आपका कमरे तैयार है", "कमरा", "hi")
    assert distinctive_words("कृपया अपना नाम बताइए।", ["कृपया अपना पता बताइए।"], "hi") == "नाम बताइए"


ANSWERS = """
दोक्टर अभी मरीज देख रहे है. | रिफन्द में तोडा समय लगेगा, | 返金には少しお時間がかかります | ご予約を確認いたしました
आपका ऑर्डर कल पहुँच जाएगा। | मैंने चेक किया, कोई बुकिंग नहीं है। | मैं देख रहा हूँ कि भुगतान हो चुका है। | जी नहीं।
दस मिनट लगेंगे। | आपको दो दिन इंतज़ार करना होगा। | वेटिंग लिस्ट में आपका नंबर तीसरा है। | कृपया अपना नाम बताइए।
हम रोज़ स्टॉक चेक करते हैं। | आपका ऑर्डर होल्ड पर है। | एक मिनट का दो रुपये लगता है। | कृपया अपना ईमेल चेक कीजिए।
मैं कल चेक करता हूँ। | सोमवार को। | हाँ। | ट्रेन वहाँ एक मिनट रुकती है। | आप लाइन में तीसरे हैं। | हम आधार कार्ड देखते हैं।
कृपया रिसेप्शन पर इंतज़ार कीजिए। | आपका order confirm हो गया है। | जी, कमरा ख़ाली है। | आप वहाँ बस से जा सकते हैं।
明日届きます。 | 確認しました。空いております。 | 当日は身分証を確認します。 | ご来店をお待ちしております。 | いいえ。
待ち時間は三十分です。 | 少し高くなります。 | メールをご確認ください。 | ロビーでお待ちください。 | 三日ほどお時間をいただきます。
明日確認いたします。 | はい、空いています。 | ちょっと難しいです。 | しばらく休業しております。 | お名前をお願いします。
受付で保険証を確認します。 | 調べたところ、在庫はありません。 | 月曜日です。 | お子様はいらっしゃいますか？ | 何名様いらっしゃいますか
"""
WAITS = """
एक मिनट रुकिए। | बस एक सेकंड सर। | कृपया थोड़ा इंतज़ार करें। | मैं अभी देखकर बताती हूँ। | जी, मैं आपकी बुकिंग चेक कर रही हूँ।
ठीक है, मुझे एक मिनट दीजिए। | कृपया लाइन पर बने रहें। | दो मिनट रुकिए। | मैं पता करता हूँ। | एक क्षण प्रतीक्षा कीजिए।
Ek minute, main check karta hoon. | One moment, please. | वन मोमेंट प्लीज़। | जी sir, एक second hold कीजिए।
मुझे चेक करने दीजिए। | आपकी जानकारी चेक की जा रही है। | Just a moment, मैं check कर लेती हूँ।
少々お待ちくださいませ。 | 少々お待ちいただけますか？ | ただいまお調べいたします。 | ご予約内容を確認しますね。 | 確認中です。
はい、かしこまりました。少しお時間をください。 | えーと、ちょっと調べてみますね。 | そのままお待ち下さい。 | ちょっと待ってね。
恐れ入りますが、今しばらくお待ちください。 | 空き状況をお調べしますので少々お待ちください | 在庫があるか確認してまいります。
"""
HEARD_WAITS = """
एक मिनत रूकिये | जी एक सेकन्द मैं चेक करता हूँ | क्रिप्या प्रतीखषा करें | जरा होल्ड की जीये | क्रिप्या लाईन पर बने रहीये
तोड़ा रुकिये मैं देख रही हो, | मैं सिस्तम में चेख कर लेती हो, | क्रिप्या कुछ देर इंजार कीजी ए, | बस दो मिनेट आभी बताती हो.
मैं आप की दिटेल्स निकाल रही हो. | आप होल्ट पर रहीए मैं पता लगाती हो, | 担当に確認いたしますのでお待ちください | 少々お時間頂けますでしょうか
"""
PROMPTS = """
क्या आप अभी भी लाइन पर हैं? | हैलो, आप मुझे सुन सकते हैं? | क्या आपको मेरी आवाज़ आ रही है? | सर, आपकी आवाज़ नहीं आ रही।
Are you still there? | क्या आप call पर हैं? | हेलो क्या आप मुजे सून पारहे है?
聞こえていますでしょうか？ | まだいらっしゃいますか | お客様、お声が聞こえないようです。 | お客さまお電話つながっています でしょうか
"""


def test_a_request_to_wait_is_told_from_an_answer():
    assert misjudged(vocabulary.asks_caller_to_wait, WAITS + HEARD_WAITS, ANSWERS + "ठीक है। | かしこまりました。") == []
    assert misjudged(vocabulary.is_filler, "", ANSWERS + PROMPTS) == []


def test_an_idle_prompt_is_told_from_an_answer():
    assert misjudged(stock_phrases.asks_if_caller_is_there, PROMPTS, ANSWERS + WAITS) == []


@pytest.mark.parametrize(
    ("rule", "yes", "no"),
    [
        (
            vocabulary.is_murmur,
            "हाँ हाँ। | अच्छा, ठीक है। | हम्म | जी बिल्कुल | OK जी | うんうん。 | はいはい | そうなんですね。 | へー",
            "नहीं। | हाँ, लेकिन कब? | ठीक नहीं है | いいえ | はい、でも | そうじゃない",
        ),
        (
            vocabulary.objects,
            "रुकिए! | नहीं नहीं | एक मिनट | सुनिए | ちょっと待って | いや、違います | すみません",
            "हाँ | अच्छा जी | सोमवार | なるほど | はい | 月曜日",
        ),
        (
            vocabulary.is_a_question,
            "आप कब आएँगे | कमरे की क़ीमत क्या है | आपका नाम क्या है | いつがよろしいですか | お名前を教えてください。",
            "मैं बताता हूँ कि यह कैसे होता है | दुकान बंद है | काम हो गया | आपने कहा था | 明日届きます | 何もありません",
        ),
        (
            vocabulary.is_unfinished,
            "दुकान खुली है लेकिन | ご予約を | それから",
            "दुकान खुली है | दूसरी ओर से | こんにちは | 届きます",
        ),
        (
            vocabulary.asks_again,
            "माफ़ कीजिए, क्या आप दोबारा बोल सकते हैं? | मैं समझ नहीं पाई। | もう一度お願いできますか | うまく聞き取れませんでした",
            ANSWERS,
        ),
        (
            vocabulary.starts_afresh,
            "मैं आपकी और क्या सहायता कर सकती हूँ? | जी बोलिए। | 他に何かございますか | どのようなご用件でしょうか",
            ANSWERS,
        ),
        (
            stock_phrases.greets,
            "शर्मा क्लिनिक में आपका स्वागत है। | नमस्ते, कोल करने के लिए धन्यवाद | お電話ありがとうございます、山田歯科です。",
            ANSWERS,
        ),
        (
            stock_phrases.is_a_notice,
            "यह कॉल गुणवत्ता के लिए रिकॉर्ड की जा सकती है। | この通話は品質向上のため録音させていただきます。",
            "नमस्ते, मैं आपकी क्या मदद कर सकती हूँ? | この通話は録音されます。ご用件をお話しください。",
        ),
        (
            stock_phrases.is_an_announcement,
            """आप जिस नंबर से संपर्क करना चाहते हैं, वह अभी स्विच ऑफ़ है। | डायल किया गया नंबर मौजूद नहीं है।
            The number you have dialled is switched off. | おかけになった電話番号は、現在使われておりません。""",
            ANSWERS,
        ),
        (
            lambda text, language: stock_phrases.is_a_mailbox(text, language, has_beeped=False),
            "कृपया बीप के बाद अपना संदेश छोड़ें। | ただいま電話に出ることができません。発信音の後にメッセージをどうぞ。 | 留守番電話に接続します。",
            ANSWERS + "担当は不在です。ご伝言をお預かりしましょうか",
        ),
        (
            stock_phrases.is_farewell,
            "आपका दिन शुभ हो। | ठीक है, धन्यवाद। | ओके बाय | それでは失礼いたします。 | ありがとう。",
            ANSWERS,
        ),
        (
            stock_phrases.hands_over,
            "मैं आपको हमारे अधिकारी से जोड़ रही हूँ। | आपकी कॉल transfer कर रहा हूँ | 担当者におつなぎします。",
            ANSWERS,
        ),
    ],
    ids=lambda each: getattr(each, "__name__", ""),
)
def test_a_rule_knows_its_phrases_and_no_others(rule, yes, no):
    assert misjudged(rule, yes, no) == []


@pytest.mark.parametrize("code", ["hi", "ja"])
def test_the_answer_to_can_you_hear_me_is_not_a_greeting_or_a_no(code):
    own, no = language_for(code), {"hi": "जी नहीं, मैं आपको सुन नहीं पा रहा हूँ।", "ja": "いいえ、聞こえません。"}[code]
    said = (own.agent.pick_up, own.agent.greeting, own.agent.prompt, no)
    assert [matches(each, own.lines.hears_me, code) for each in said] == [True, False, False, False]


def test_topics_are_words_of_substance():
    assert vocabulary.topic_words("月曜日のご予約はキャンセルできます", "ja") == {"月曜", "予約", "キャンセル"}
    one, other = (vocabulary.topic_words(each, "hi") for each in ("आपकी बुकिंग हो गई है", "मैं आपकी बूकिंग बदल सकता हूँ"))
    assert len(one) == len(one & other) == 1


def test_the_caller_knows_how_a_turn_ends_without_its_punctuation():
    said = (
        "かしこまりました。少々お待ちください",
        "いつがよろしいですか",
        "明日届きます",
        "बुकिंग हो गई है। एक मिनट रुकिए",
    )
    assert [last_words_of(each, language_of(each)) for each in said] == ["promise", "question", "sentence", "promise"]
    assert last_words_of("お調べしますので、少々お巻きください。", "ja") == "promise"  # as heard


@pytest.mark.parametrize(
    ("line", "whole"),
    [
        ("मुझे अनीता शर्मा के नाम से दो हज़ार पाँच सौ रुपये का कमरा चाहिए।", ["अनीता शर्मा", "दो हज़ार पाँच सौ"]),
        (
            "来週の金曜日に山田花子の名前で二千五百円の部屋を予約したいです。",
            ["山田花子", "二千五百円", "予約したいです"],
        ),
    ],
)
def test_a_hesitation_falls_outside_names_and_numbers_and_is_no_word_error(line, whole):
    code = language_of(line)
    said = with_hesitations(line, Persona(voice=language_for(code).agent.voice, hesitations="30%"))
    assert language_for(code).hesitation in said
    assert all(each in said for each in whole)
    assert tokens_of(said, code) == tokens_of(line, code)


def test_a_language_names_its_whisper_model_unless_the_user_does(monkeypatch):
    def models():
        return [(model_for(code), larger_model(code)) for code in ("en", "hi", "ja")]

    monkeypatch.delenv("RINGTEST_WHISPER", raising=False)
    monkeypatch.delenv("RINGTEST_LARGER_WHISPER", raising=False)
    assert models() == [("base", "small"), ("small", None), ("small", None)]
    monkeypatch.setenv("RINGTEST_WHISPER", "tiny")
    assert models() == [("tiny", "small")] * 3


def test_a_short_phrase_that_whisper_skips_in_a_pack_is_heard_alone(monkeypatch):
    def first_phrase_only(audio, **options):
        word = SimpleNamespace(word="少々お待ちください", end=1.0, probability=0.9)
        return [SimpleNamespace(seek=0, words=[word])], None

    monkeypatch.setattr(recognition, "whisper", lambda _: SimpleNamespace(transcribe=first_phrase_only))
    clip = np.ones(round(1.3 * recognition.RATE), np.float32)
    assert [each.text for each in recognition.words_by_clip([clip, clip], "ja")] == ["少々お待ちください"] * 2
