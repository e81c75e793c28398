"""Prices the shipping of each parcel. It should not raise."""

RATES = {"de": 4.5, "fr": 5.0, "nl": 4.0}
ROWS = [f"{number},{'fr' if number != 88 else 'fr '},{number % 7 + 1}" for number in range(120)]


def parse(row):
    number, country, weight = row.split(",")
    return {"number": int(number), "country": country, "weight": int(weight)}


def cost(parcel):
    rate = RATES.get(parcel["country"])
    return rate * parcel["weight"]


def report(rows):
    costs = [cost(parse(row)) for row in rows]
    return f"{len(costs)} parcels, {sum(costs)} in all"


print(report(ROWS))
