"""From the operations that the user wrote to the lifted form."""
