"""All that the search knows about each kind of atom.

`activations` and `functions` hold the facts, kind by kind. The other files are generic.
"""
