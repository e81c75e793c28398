from shop import discounted


def test_an_offer_leaves_the_list_alone():
    prices = {"tea": 400}
    offer = discounted(prices, 10)
    assert prices["tea"] - offer["tea"] == 40
