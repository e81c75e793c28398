from django.test import TestCase

from books.models import Author, Book


class Shelf(TestCase):
    def test_it_lists_every_book(self):
        author = Author.objects.create(name="Anon")
        Book.objects.bulk_create(Book(title=f"Volume {number}", author=author) for number in range(40))
        self.assertContains(self.client.get("/"), "Anon", count=40)
