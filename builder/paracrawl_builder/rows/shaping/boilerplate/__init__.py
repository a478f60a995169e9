"""Telling a page's main text from its menus, labels and lists of links, by a small model over plain lines."""
