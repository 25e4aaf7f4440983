"""What a column's name says about its role. Only words that generally name outcomes or predictors belong here.

Words are lowercase, singular and without accents, as `split_name` returns them.
"""

import re
import unicodedata
from functools import lru_cache

from dtviewer.data.inference.identifiers import tokenize_name


def _create_word_set(text: str) -> frozenset[str]:
    """Return the whitespace-separated words of `text`, normalized as the words of a column name are."""
    return frozenset(map(_normalize_word, text.split()))


def _normalize_word(word: str) -> str:
    """Return `word` without accents and without a plural “s”."""
    if not word.isascii():
        word = "".join(letter for letter in unicodedata.normalize("NFKD", word) if not unicodedata.combining(letter))
    is_plural = len(word) >= _MIN_PLURAL_LENGTH and word.endswith("s") and not word.endswith(("ss", "us", "is"))
    return word[:-1] if is_plural else word


_MIN_PLURAL_LENGTH = 4
_MAX_CACHED_NAMES = 20_000
_UNIT_PATTERN = re.compile(r"\([^()]{0,40}\)|\[[^\[\]]{0,40}\]")
# Chinese and Japanese have no spaces, and a compound's last two characters usually say what kind of thing it is.
_IDEOGRAPH_SUFFIX_PATTERN = re.compile(r"(.+)([\u4e00-\u9fff]{2})")

# The terms for the dependent variable itself.
ROLE_WORDS = _create_word_set("""
    target label outcome response depvar
    ziel zielvariable cible etiquette objetivo etiqueta alvo rotulo doel цель метка 标签 目标
""")
# These are as often the term for the dependent variable, but may be a travel class or a coordinate.
CLASS_WORDS = _create_word_set("class classification y klasse classe clase klasa класс 类别 分类")
# Things that happen to a case, or are decided about it, and that a table seldom records except to predict them.
DECISIVE_EVENT_WORDS = _create_word_set("""
    survived survive survival survivor died death dead deceased alive mortality
    churn churned attrition exited left quit resigned dropout retained renewed cancelled canceled
    defaulted bankrupt fraud fraudulent spam phishing malicious anomaly
    purchase purchased buy bought converted conversion clicked respond responded resp
    approve approved approval accepted acceptance admit admitted deny denied rejected hired
    passed defective diagnosis prognosis malignant readmitted choice decision verdict
    diagnose bestanden gekauft uberlebt gekundigt entscheidung diagnostic achete admis
    diagnostico aprobado aprovado abandono sobrevivio diagnosi диагноз 诊断 流失
""")
# The others here are often part of a case's history, and so are predictors too.
EVENT_WORDS = DECISIVE_EVENT_WORDS | _create_word_set("""
    default delinquent bankruptcy turnover click subscribed accept reject promoted sold stolen
    pass fail failed failure success successful win won winner defect
    disease relapse recurrence recovered cured improved chosen vote voted participation result satisfied
    ergebnis kauf resultat achat resultado compra risultato esito resultaat wynik результат 结果 結果 违约
""")
# Kinds and ranks, which are outcomes in some tables and predictors in others.
CATEGORY_WORDS = _create_word_set("""
    category status species variety grade quality risk severity sentiment satisfaction
    kategorie categorie categoria especie espece qualitat qualite calidad 种类 品种
""")
# Quantities that models are usually built to explain.
AMOUNT_WORDS = _create_word_set("""
    price sales salary wage earnings revenue profit charges yield score rating gpa performance
    preis umsatz gehalt lohn prix salaire ventes precio salario ventas preco vendas prezzo prijs cena цена 价格 価格
""")
# Quantities that are explained in some tables and explain in others.
MEASURE_WORDS = _create_word_set("""
    cost value val amount total count rate demand consumption expenditure spending loss growth gain return
    output production productivity efficiency strength volume weight visits claims rent tip
    accidents incidents absences crime delay
""")
# These name predictors nearly as often as outcomes.
GENERIC_WORDS = _create_word_set("type income time typ tipo einkommen revenu ingresos 类型")
# What a person is, which a study takes as given.
DEMOGRAPHIC_WORDS = _create_word_set("""
    age sex gender male female race ethnicity ethnic black white hispanic asian nationality native citizen religion
    married marital single divorced spouse partner kids children dependents parent mother father mom dad
    education educ degree school occupation experience tenure employed employment union language smoker smoking
    family household smoke minority immigrant foreign origin hisp fem
    alter geschlecht sexe edad sexo genero idade eta leeftijd geslacht возраст пол 年龄 性别
""")
# How an experiment or an organization divides its cases.
DESIGN_WORDS = _create_word_set("""
    treatment treat trt dose block batch replicate rep trial plot arm cohort stratum wave session fold split
    source method channel department dept sector industry team site store
""")
# What was known before the outcome.
HISTORY_WORDS = _create_word_set("history previous prev prior past baseline initial lag lagged")
LOCATION_WORDS = _create_word_set("""
    region state country county city town district zone location neighborhood neighbourhood
    urban rural north south east west zip zipcode postcode stadt ville pays ciudad pais cidade
""")
COORDINATE_WORDS = _create_word_set("latitude longitude lat lon lng long easting northing")
CALENDAR_WORDS = _create_word_set("""
    year yr quarter season month week weekday weekend dow day hour date period
    jahr monat annee mois jour ano mes dia anno mese год месяц 年份 月份
""")
FREE_TEXT_WORDS = _create_word_set("remark comment note description text name email address url")
# The first word of a name that is a yes-or-no question.
QUESTION_WORDS = _create_word_set("is will did was should")


@lru_cache(maxsize=_MAX_CACHED_NAMES)  # a wide table's names are split several times while it is opened
def split_name(name: str) -> tuple[str, ...]:
    """Return the normalized words of the column name `name`, without a unit in brackets."""
    words = tokenize_name(_UNIT_PATTERN.sub(" ", name))
    if words and (match := _IDEOGRAPH_SUFFIX_PATTERN.fullmatch(words[-1])):
        words[-1:] = match.groups()
    return tuple(map(_normalize_word, words))
