"""The workspace index: the symbols that each file defines, and the files that it uses."""
