"""The realistic corpus: a healthy fleet, what is planted in it, its files and its tasks."""
