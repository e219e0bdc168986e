"""The student: a small detector trained on a match or a data set. On a CPU, only training and converting need torch."""
