"""Models of recurrent networks, and how they are lowered to the lifted form."""
