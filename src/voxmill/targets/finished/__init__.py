"""Folders that are ready to train on, whoever made them, read as their trainers read them."""
