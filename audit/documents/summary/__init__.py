"""The two pages that a client decides on, in a form that HTML and Word are both made from."""
