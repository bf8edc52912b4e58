"""The words that headers and labels are recognised by. Every pattern is matched against `plain` text."""

import re
import unicodedata
from functools import lru_cache


def fold(text: str) -> str:
    """Lower case without accents."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return text.casefold()


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """Folded words with one space between them: `OrderDate` and `order_date` both give `order date`."""
    return " ".join(re.findall(r"[^\W_]+|[%#]", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))))


class Words:
    """A vocabulary, given as space-separated patterns in which `_` stands for a space."""

    def __init__(self, patterns: str) -> None:
        self.pattern = "(?:" + "|".join(patterns.split()).replace("_", " ") + ")"

    def within(self, text: str) -> bool:
        return re.search(rf"(?<!\S){self.pattern}(?!\S)", plain(text)) is not None

    def ends(self, text: str) -> bool:
        return re.search(rf"(?<!\S){self.pattern}$", plain(text)) is not None

    def without(self, text: str) -> str:
        return " ".join(re.sub(rf"(?<!\S){self.pattern}(?!\S)", "", plain(text)).split())

    def match(self, text: str) -> bool:
        return re.fullmatch(self.pattern, plain(text)) is not None


YEAR = Words("years? yr fy yyyy jahr geschaftsjahr annee an ano anno jaar ar rok exercice")
QUARTER = Words("quarters? qtr q quartal trimestre kwartaal kvartal")
MONTH = Words("months? mon mo mth mm monat mois mes mese maand manad miesiac")
WEEK = Words("weeks? wk kw woche semaine semana settimana")
DAY = Words("days? dd tag jour dia giorno dag")
PERIOD = Words("periods? per periode periodo")
DATE = Words("dates? dt ds datum fecha data dato time timestamp datetime yearmonth yyyymm(dd)? ym")
FISCAL = Words("fiscal financial fy geschaftsjahr exercice")
START = Words("start(ing)? begin(ning)? commencing from")
SIDE_DATE = Words(
    "ship(ped|ping|ment)? due deliver(y|ed) value valuta wertstellung post(ed|ing)? updated? modified paid "
    "payment settle(d|ment) export(ed)? realtime birth expiry required end to cleared launch"
)

TOTAL = Words(
    "(grand_|sub_?)?totals? totale[sn]? totaal totalt sum summe summa suma somme gesamt(summe|ergebnis)? "
    "insgesamt ergebnis zwischensumme (sous_)?total_general razem overall"
)
ALL = Words("all all_[a-z]+s alle tous todos")
STATISTIC = Words("ytd average avg mean median min(imum)? max(imum)? count balance annual growth change")

ACTUAL = Words("actuals? act ac a ist reel real realise history historical")
PLAN = Words(
    "budget(ed)? bud forecasts? fcst fcast fc plan(ned)? target projected projection yhat soll prevision"
)
COMPARISON = Words(
    "variance var diff(erence)? delta vs growth change yoy mom ytd cumulative prior previous ly py last"
)
MEASURE = Words(
    "revenues? sales amount value units quantity qty demand volume turnover costs? spend profit income "
    "expenses? orders actuals? total umsatz betrag menge ventes montant ventas importe y"
)
THE_VALUE = Words("y value obs_value")
RATE = Words(
    "price prices rate % pct percent(age)? ratio discount unit_cost per balance saldo preis prix precio"
)
EXTENDED = Words("total extended line")
FLAG = Words("flag is has promo(tion)? holiday dummy")
COUNTER = Words("index idx row seq(uence)? unnamed_[0-9]+ column_1")
CLOCK = Words("hours? hr hh minute time time_of_day stunde uhrzeit heure hora")
IDENTIFIER = Words(
    "id ids key code no nr nbr num number # sku item product store shop dept department account customer "
    "branch site plant region cent(er|re) zip postcode ean upc material line ref(erence)? series "
    "konto artikel"
)
DOCUMENT = Words("order invoice transaction txn receipt voucher document journal beleg rechnung facture")
UNIT = Words("units? uom currency ccy curr measures? metrics? indicator variable kpi wahrung einheit devise")
CURRENCY = Words("currency ccy wahrung devise moneda")
REMARK = Words("notes? comments? remarks? memo status flags? footnotes?")
TITLE = Words("title name description series")


def names_a_period(header: str) -> bool:
    """True of `Order date` and `Month`, but not of `Sick days` or `Visits per month`."""
    if re.search(r". (?:days|weeks|months|years)$|. per |to date", plain(header)):
        return False
    return any(words.within(header) for words in (DATE, YEAR, QUARTER, MONTH, WEEK, DAY, PERIOD))


def listed(names: list[str], most: int = 8) -> str:
    """Names for a message: quoted, and cut short where there are many."""
    shown = ", ".join(f"'{name[:60]}'" for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
