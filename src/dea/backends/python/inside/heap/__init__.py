"""Counts the objects that a program holds, and finds what holds those that have grown in number."""
